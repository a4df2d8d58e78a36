import { AppError, type ErrorCode, maskCredentials } from '@quarterdeck/base';

export const FAULTS = {
  UNKNOWN_METHOD: 1,
  SHUTDOWN_STATE: 6,
  BAD_NAME: 10,
  BAD_SIGNAL: 11,
  NO_FILE: 20,
  NOT_EXECUTABLE: 21,
  FAILED: 30,
  SPAWN_ERROR: 50,
  ALREADY_STARTED: 60,
  NOT_RUNNING: 70,
  ALREADY_ADDED: 90,
  STILL_RUNNING: 91,
  CANT_REREAD: 92,
} as const;

/** The daemon's refusal of a call. Callers that expect one go by `faultCode`; the rest is explained here. */
export class Fault extends AppError {
  /** The end of the message that names a rejected section and its file, or ''. It quotes no value. */
  readonly place: string;

  constructor(
    readonly faultCode: number,
    /** Unmasked: it can quote the configuration. */
    readonly faultString: string,
  ) {
    const [code, message, hint] = explain(faultCode, faultString);
    super(code, message, { hint });
    this.place = faultCode === FAULTS.CANT_REREAD ? splitPlace(faultString).place : '';
  }
}

function explain(faultCode: number, text: string): [code: ErrorCode, message: string, hint: string] {
  const detail = text.replace(/^[A-Z_]+: /, '');
  switch (faultCode) {
    case FAULTS.UNKNOWN_METHOD:
      return [
        'not_configured',
        'supervisord answers, but its control interface is switched off.',
        'Add an [rpcinterface:supervisor] section with supervisor.rpcinterface_factory = ' +
          'supervisor.rpcinterface:make_main_rpcinterface to supervisord.conf, then restart the daemon.',
      ];
    case FAULTS.SHUTDOWN_STATE:
      return ['unavailable', 'supervisord is shutting down or restarting.', 'Try again in a few seconds.'];
    case FAULTS.BAD_NAME:
      return ['not_found', `supervisord has no process "${detail}".`, 'Call list_processes for the names.'];
    case FAULTS.BAD_SIGNAL:
      return ['invalid_input', `"${detail}" is no signal.`, 'Give a name such as HUP or USR1, or a number.'];
    case FAULTS.NOT_RUNNING:
      return ['conflict', 'It is not running.', 'Call start_process first.'];
    case FAULTS.STILL_RUNNING:
      return ['conflict', `Something has started "${detail}" again.`, 'Try again.'];
    case FAULTS.NO_FILE:
    case FAULTS.NOT_EXECUTABLE:
      return [
        'upstream',
        `supervisord says: ${maskCredentials(detail)}.`,
        'Check that path and its permissions.',
      ];
    case FAULTS.CANT_REREAD:
      return [
        'upstream',
        `supervisord rejects its configuration: ${withoutValues(detail)}`,
        `${repairFor(detail)}, then call reload_config again. Running processes are untouched.`,
      ];
    default:
      return [
        'upstream',
        `supervisord refused the call (${maskCredentials(text)}).`,
        "The daemon's own log may say why; get_system_info shows its state.",
      ];
  }
}

function repairFor(rejection: string): string {
  if (rejection.includes('\\ufeff')) return 'Save the file without a byte order mark (BOM)';
  return rejection.includes("codec can't decode")
    ? 'The daemon does not name the file: save the one that you last edited as UTF-8'
    : 'Correct the file';
}

function splitPlace(text: string): { problem: string; place: string } {
  const [, problem = text, place = ''] = /^(.*)( in section '.*)$/s.exec(text) ?? [];
  return { problem, place };
}

/** The daemon quotes whole values and lines, and lists its environment, when it rejects a file. */
function withoutValues(text: string): string {
  const { problem, place } = splitPlace(text);
  const masked = problem
    .replace(/ Available names: .*/s, '')
    .replace(/^(Format string ).*( for '[^']*' (?:contains|is badly))/s, '$1[redacted]$2')
    .replace(/(key\/value pairs in value ).*/s, '$1[redacted]')
    .replace(/(\[line +\d+\]|line: \d+)[:\n].*/g, '$1');
  return maskCredentials(masked) + place;
}
