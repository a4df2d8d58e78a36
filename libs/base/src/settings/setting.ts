import type { AppError } from '../errors.js';
import { splitAtCommas } from '../text/wording.js';

/** One setting of a program. Flags, `--manifest`, the docs and masking all derive from it. */
export interface SettingSpec {
  /** The environment variable. */
  name: string;
  description: string;
  /** In commander's notation: `-c, --config <file>`, or `--read-only` for a switch. */
  flag?: string;
  default?: string;
  /** Masked in all output. A secret has no flag, as other users can see a command line. */
  secret?: boolean;
}

interface ParseContext {
  /** Makes a path absolute, starting from where the value was written. */
  resolve: (file: string) => string;
  /** The error for a value that is not what `expected` describes. */
  invalid: (expected: string) => AppError;
}

/** A setting with its type. `Settings.get` gives its value. */
export interface Setting<T> extends SettingSpec {
  read(text: string | undefined, context: ParseContext): T;
}

/** Without a default, a setting may have no value. */
type Declared<Spec, T> = Setting<Spec extends { default: string } ? T : T | undefined>;

interface Range {
  /** By default the number must be above zero. */
  min?: number;
  max?: number;
  integer?: boolean;
}

function custom<Spec extends SettingSpec, T>(
  spec: Spec,
  parse: (text: string, context: ParseContext) => T,
): Declared<Spec, T> {
  const declared: Setting<T | undefined> = {
    ...spec,
    read: (text, context) => (text === undefined ? undefined : parse(text, context)),
  };
  return declared as Declared<Spec, T>;
}

function parseNumber(text: string, { invalid }: ParseContext, range: Range = {}): number {
  const { min = Number.MIN_VALUE, max = 2_000_000, integer = false } = range;
  const value = Number(text);
  if (value >= min && value <= max && (!integer || Number.isInteger(value))) return value;
  const lower = min === Number.MIN_VALUE ? 'above 0 and up' : `from ${min}`;
  throw invalid(`a ${integer ? 'whole ' : ''}number ${lower} to ${max}`);
}

/**
 * Declares a setting and how its text becomes a value.
 *
 * @example
 * const timeoutMs = setting.seconds({ name: 'CLOCK_TIMEOUT', default: '30', description: 'For one request.' });
 * settings.get(timeoutMs); // 30000
 */
export const setting = {
  custom,

  text: <Spec extends SettingSpec>(spec: Spec): Declared<Spec, string> => custom(spec, (text) => text),

  /** An absolute path. */
  path: <Spec extends SettingSpec>(spec: Spec): Declared<Spec, string> =>
    custom(spec, (text, { resolve }) => resolve(text)),

  number: <Spec extends SettingSpec>(spec: Spec, range?: Range): Declared<Spec, number> =>
    custom(spec, (text, context) => parseNumber(text, context, range)),

  /** Written in seconds. Its value is in whole milliseconds. */
  seconds: <Spec extends SettingSpec>(spec: Spec, range?: Range): Declared<Spec, number> =>
    custom(spec, (text, context) => Math.ceil(parseNumber(text, context, range) * 1000)),

  url: <Spec extends SettingSpec>(spec: Spec): Declared<Spec, URL> =>
    custom(spec, (text, { invalid }) => {
      if (/^https?:\/\//i.test(text) && URL.canParse(text)) return new URL(text);
      throw invalid('an address that starts with http:// or https://');
    }),

  /** False when unset. */
  boolean: (spec: SettingSpec): Setting<boolean> => ({
    ...spec,
    read(text = 'false', { invalid }) {
      if (/^(1|true|yes|on)$/i.test(text)) return true;
      if (/^(0|false|no|off)$/i.test(text)) return false;
      throw invalid('true or false');
    },
  }),

  /** Items between commas; none when unset. */
  list: <T = string>(
    spec: SettingSpec,
    parse?: (item: string, context: ParseContext) => T,
  ): Setting<T[]> => ({
    ...spec,
    read: (text = '', context) =>
      splitAtCommas(text).map((item) => (parse ? parse(item, context) : (item as T))),
  }),
};

export const BASE_SETTINGS = {
  dotenv: setting.path({
    name: 'QUARTERDECK_DOTENV',
    flag: '--dotenv <file>',
    description: "The settings file. By default `.env` in the checkout's root, else in the home folder.",
  }),
  home: setting.path({
    name: 'QUARTERDECK_HOME',
    flag: '--home <folder>',
    description: 'The folder for the token and stored data. By default `quarterdeck` in the XDG data folder.',
  }),
  logLevel: setting.text({
    name: 'LOG_LEVEL',
    default: 'info',
    description: 'trace, debug, info, warn, error or silent.',
  }),
};
