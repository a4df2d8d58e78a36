import type { Logger as Pino } from 'pino';
import { mapStrings } from './json.js';
import type { Redactor } from './masking/redactor.js';
import { BASE_SETTINGS } from './settings/setting.js';
import type { Settings } from './settings/settings.js';

type LogFields = Record<string, unknown>;
export interface TextSink {
  write(text: string): unknown;
}

// `notice` is for audit lines and a server's address, which only `silent` hides.
const RANKS = {
  trace: 10,
  debug: 20,
  info: 30,
  warn: 40,
  error: 50,
  fatal: 60,
  notice: 70,
  silent: Infinity,
};
type Level = 'debug' | 'info' | 'warn' | 'error' | 'notice';

export type Logger = Record<Level, (message: string, fields?: LogFields) => void> & {
  /** Resolves once every line so far is written. */
  flush(): Promise<void>;
};

function thresholdOf(settings: Settings): number {
  const level = settings.get(BASE_SETTINGS.logLevel).toLowerCase().replace('warning', 'warn');
  // Other programs use LOG_LEVEL too, so a foreign word is no reason to refuse to start.
  return Object.hasOwn(RANKS, level) ? RANKS[level as keyof typeof RANKS] : RANKS.info;
}

function describeError(value: unknown): unknown {
  if (!(value instanceof Error)) return value;
  return { type: value.name, message: value.message, stack: value.stack, cause: describeError(value.cause) };
}

/** JSON lines with secrets masked. pino loads with the first line, so a quiet server never pays for it. */
export function createLogger(settings: Settings, redactor: Redactor, sink: TextSink): Logger {
  const threshold = thresholdOf(settings);
  let loading: Promise<Pino<'notice'>> | undefined;
  const load = async (): Promise<Pino<'notice'>> => {
    const { default: pino } = await import('pino');
    return pino<'notice'>(
      {
        base: { name: settings.program, pid: process.pid },
        level: 'trace',
        customLevels: { notice: RANKS.notice },
        formatters: { level: (level) => ({ level }) },
        timestamp: pino.stdTimeFunctions.isoTime,
      },
      { write: (line) => void sink.write(line) },
    );
  };
  const mask = (text: string): string => redactor.mask(text, { byShape: true });
  const at =
    (level: Level) =>
    (message: string, fields: LogFields = {}): void => {
      if (RANKS[level] < threshold) return;
      const plain = Object.fromEntries(
        Object.entries(fields).map(([key, value]) => [key, describeError(value)]),
      );
      void (loading ??= load()).then((pino) => pino[level](mapStrings(plain, mask), mask(message)));
    };
  return {
    debug: at('debug'),
    info: at('info'),
    warn: at('warn'),
    error: at('error'),
    notice: at('notice'),
    flush: async () => void (await loading),
  };
}
