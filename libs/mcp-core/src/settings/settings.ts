import fs from 'node:fs';
import path from 'node:path';
import { isToolError, systemCode, ToolError } from '../errors.js';
import { readTextIfExists } from '../files.js';
import { packageInfo } from '../package-info.js';
import { isSecretName } from '../text/redaction.js';
import { parseDotenv } from './dotenv.js';
import { defaultHome, type Environment, expandPath } from './home.js';
import { COMMON_SETTINGS, type SettingSpec } from './specs.js';

export interface SettingsSources {
  /** The program's name, for hints. */
  program: string;
  specs?: readonly SettingSpec[];
  /** Values from the command line, by variable name. */
  flags?: Environment;
  env: Environment;
  /** False to read no `.env` unless one is named, as a library or a test wants. */
  findDotenv?: boolean;
}

export type SettingOrigin = 'flag' | 'environment' | 'file' | 'default';

const isUsable = (value: string | undefined): value is string =>
  value !== undefined && value.trim() !== '' && !value.trim().startsWith('op://');

/** Flag, then environment, then the `.env` file. An empty value or an `op://` reference counts as missing. */
export class Settings {
  readonly program: string;
  readonly specs: readonly SettingSpec[];
  /** The process's environment, without the file's values. */
  readonly env: Environment;
  /** The `.env` file in use, if any. */
  readonly file: string | undefined;
  /** Why that file could not be read. A server starts regardless, and its calls give this error. */
  readonly problem: ToolError | undefined;
  private readonly layers: [SettingOrigin, Environment][];

  constructor({ program, specs = [], flags = {}, env, findDotenv = true }: SettingsSources) {
    this.program = program;
    this.specs = [...specs, ...COMMON_SETTINGS];
    this.env = env;
    this.layers = [
      ['flag', flags],
      ['environment', env],
    ];
    this.file = this.path('QUARTERDECK_DOTENV') ?? (findDotenv ? this.findDotenv() : undefined);
    try {
      if (this.file) this.layers.push(['file', readDotenv(this.file)]);
    } catch (error) {
      if (!isToolError(error)) throw error;
      this.problem = error;
    }
    this.layers.push(['default', Object.fromEntries(this.specs.map((spec) => [spec.name, spec.default]))]);
  }

  /** The home folder's path. `ensureHome` creates it. */
  get home(): string {
    return this.path('QUARTERDECK_HOME') ?? defaultHome(this.env);
  }

  get(name: string): string | undefined {
    const [origin, values] = this.layerOf(name) ?? [];
    // The file's reader has trimmed already, except inside quotes, where spaces are meant.
    return origin === 'file' ? values?.[name] : values?.[name]?.trim();
  }

  originOf(name: string): SettingOrigin | undefined {
    return this.layerOf(name)?.[0];
  }

  /** The value, or a `not_configured` error that says how to supply it. */
  require(name: string): string {
    const value = this.get(name);
    if (value !== undefined) return value;
    throw this.missing(name);
  }

  /** The error for a setting that has no value. */
  missing(name: string): ToolError {
    const spec = this.specs.find((candidate) => candidate.name === name);
    const isReference = this.layers.some(([, values]) => values[name]?.trim().startsWith('op://'));
    const fromVault = `\`npx nx secrets ${this.program}\` (installed: \`quarterdeck secrets ${this.program}\`)`;
    return new ToolError(
      'not_configured',
      `${name} is ${isReference ? 'an unresolved op:// reference' : 'not set'}.`,
      {
        hint:
          spec?.secret || isReference
            ? `Run ${fromVault} to fetch it from 1Password, or set ${name} in the environment or in .env. Then restart the server.`
            : `Set ${name} in the environment or in .env, or run ${fromVault}. Then restart the server.`,
      },
    );
  }

  /** False when unset. */
  boolean(name: string): boolean {
    const value = this.get(name) ?? 'false';
    if (/^(1|true|yes|on)$/i.test(value)) return true;
    if (/^(0|false|no|off)$/i.test(value)) return false;
    throw this.invalid(name, 'true or false');
  }

  /** For a setting that has a default. Unless `min` says otherwise it must be above zero. */
  number(name: string, { min = Number.MIN_VALUE, max = 2_000_000, integer = false } = {}): number {
    const value = Number(this.require(name));
    if (value >= min && value <= max && (!integer || Number.isInteger(value))) return value;
    const lower = min === Number.MIN_VALUE ? 'above 0 and up' : `from ${min}`;
    throw this.invalid(name, `a ${integer ? 'whole ' : ''}number ${lower} to ${max}`);
  }

  list(name: string): string[] {
    return (this.get(name) ?? '')
      .split(',')
      .map((item) => item.trim())
      .filter(Boolean);
  }

  /** An absolute path. A relative one in the `.env` file starts at that file's folder. */
  path(name: string): string | undefined {
    const value = this.get(name);
    const base = this.originOf(name) === 'file' && this.file ? path.dirname(this.file) : undefined;
    return value === undefined ? undefined : expandPath(value, this.env, base);
  }

  /** An http or https address. */
  url(name: string): URL {
    const value = this.require(name);
    if (!/^https?:\/\//i.test(value) || !URL.canParse(value)) {
      throw this.invalid(name, 'an address that starts with http:// or https://');
    }
    return new URL(value);
  }

  /** The error for a value that is set but unusable. It does not quote the value, which may be secret. */
  invalid(name: string, expected: string): ToolError {
    const places = {
      flag: 'on the command line',
      environment: 'in the environment',
      file: `in ${this.file}`,
    };
    const origin = this.originOf(name);
    return new ToolError('not_configured', `${name} must be ${expected}.`, {
      hint: `Correct it ${places[origin && origin !== 'default' ? origin : 'environment']}, then start again.`,
    });
  }

  /** Every secret value and URL password among the settings, also those that a higher layer overrides. */
  secrets(): string[] {
    return this.specs.flatMap(({ name, secret }) =>
      this.layers
        .map(([, values]) => values[name])
        .filter(isUsable)
        .flatMap((value) => secretsIn(value, secret)),
    );
  }

  /** The values that are named like secrets, and the URL passwords, whichever program they are meant for. */
  neighbouringSecrets(): string[] {
    return (
      this.layers
        .flatMap(([, values]) => Object.entries(values))
        .flatMap(([name, value]) => (isUsable(value) ? secretsIn(value, isSecretName(name)) : []))
        // They are only guessed to be secrets, so ordinary words and paths must survive.
        .filter((value) => value.length >= 16 && !/^[/~]/.test(value))
    );
  }

  private layerOf(name: string): [SettingOrigin, Environment] | undefined {
    return this.layers.find(([, values]) => Object.hasOwn(values, name) && isUsable(values[name]));
  }

  private findDotenv(): string | undefined {
    const { root, isCheckout } = packageInfo();
    return [...(isCheckout ? [root] : []), this.home]
      .map((folder) => path.join(folder, '.env'))
      .find((file) => fs.existsSync(file));
  }
}

function secretsIn(value: string, isSecret = false): string[] {
  return isSecret ? [value.trim(), ...urlPasswords(value)] : urlPasswords(value);
}

function urlPasswords(value: string): string[] {
  return [...value.matchAll(/:\/\/[^\s/:@]*:([^\s/]+)@/g)].flatMap(([, password = '']) => {
    try {
      return [password, decodeURIComponent(password)];
    } catch {
      return [password];
    }
  });
}

function readDotenv(file: string): Environment {
  let text: string | undefined;
  let reason = 'it does not exist';
  try {
    text = readTextIfExists(file);
  } catch (error) {
    reason = systemCode(error) ?? 'unknown cause';
  }
  if (text === undefined) {
    throw new ToolError('not_configured', `The settings file ${file} cannot be read: ${reason}.`, {
      hint: 'Check its path and permissions, or name another with --dotenv.',
    });
  }
  return Object.fromEntries(parseDotenv(text, file).map(({ name, value }) => [name, value]));
}
