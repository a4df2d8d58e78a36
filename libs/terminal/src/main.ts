import {
  Deadline,
  type ErrorBody,
  linkedController,
  maskUrlPasswords,
  messageOf,
  Redactor,
  stripTerminalEscapes,
  systemCode,
  toAppError,
} from '@quarterdeck/base';
import { paintFor, type Terminal } from './terminal.js';

type Program = (argv: string[], terminal: Terminal, signal: AbortSignal) => Promise<number>;

/** 2 for a mistake in the command line, 1 for any other failure. */
export const exitStatusOf = ({ code }: Pick<ErrorBody, 'code'>): number => (code === 'invalid_input' ? 2 : 1);

/** Prints what stopped a command, with its next step, and gives the exit status. `fit` may wrap the lines. */
export function reportFailure(
  error: unknown,
  { stderr, env }: Terminal,
  redactor = new Redactor(),
  fit = (text: string): string => text,
): number {
  const explained = toAppError(error);
  const text = explained
    ? `${maskUrlPasswords(redactor.mask(explained.message))}\nNext: ${redactor.mask(explained.hint)}`
    : redactor.mask(messageOf(error), { byShape: true });
  stderr.write(`${fit(`${paintFor(stderr, env)('red', 'Error:')} ${stripTerminalEscapes(text)}`)}\n`);
  return explained ? exitStatusOf(explained) : 1;
}

const READER_GONE = ['EPIPE', 'ECONNRESET', 'ENOTCONN', 'EOF'];

/** A stream tells of a failed write only after that write's callback, hence the further turn. */
const flushed = (stream: NodeJS.WriteStream): Promise<void> =>
  new Promise((done) => stream.write('', () => setImmediate(done)));

/**
 * Runs a program as this process and exits with its status. Ctrl+C, SIGTERM, SIGHUP and the death of a
 * parent that holds an IPC channel abort its signal; a later Ctrl+C ends it at once.
 */
export async function runProcess(program: Program): Promise<never> {
  const { controller } = linkedController();
  let repeatsEnd: Deadline | undefined;
  const stop = (): void => {
    repeatsEnd ??= Deadline.in(500);
    controller.abort();
  };
  for (const event of ['SIGINT', 'SIGTERM', 'SIGHUP', 'disconnect']) process.on(event, stop);
  // npm passes on the Ctrl+C that the terminal has already delivered, so a quick repeat is the same one.
  process.on('SIGINT', () => repeatsEnd?.hasPassed && process.exit(130));
  if (process.send && !process.connected) stop();
  // A reader that went away, as after `| head`, is a reason to stop and no failure. A lost log is neither.
  let outputProblem: string | undefined;
  process.stdout.on('error', (error) => {
    outputProblem ??= systemCode(error) ?? 'unknown cause';
    stop();
  });
  process.stderr.on('error', () => undefined);

  const status = await program(process.argv.slice(2), process, controller.signal).catch((error: unknown) =>
    reportFailure(error, process),
  );
  await flushed(process.stdout);
  const isOutputLost = outputProblem !== undefined && !READER_GONE.includes(outputProblem);
  if (isOutputLost)
    reportFailure(
      `The output could not be written (${outputProblem}). Any change that was made stands.`,
      process,
    );
  await flushed(process.stderr);
  return process.exit(status || (isOutputLost ? 1 : 0));
}
