import fs from 'node:fs';
import path from 'node:path';
import { AppError, isAppError, systemCode } from '../errors.js';
import { readTextIfExists } from '../files.js';
import { isSecretName } from '../masking/shapes.js';
import { packageInfo } from '../package-info.js';
import { parseDotenv } from './dotenv.js';
import { defaultHome, type Environment, expandPath, homeFormatProblem } from './home.js';
import { BASE_SETTINGS, type Setting, type SettingSpec } from './setting.js';

export interface SettingsSources {
  /** The program's name, for hints. */
  program: string;
  /** Every setting of the program. Their secrets are masked, and `--manifest` lists them. */
  specs?: readonly SettingSpec[];
  /** Values from the command line, by variable name. */
  flags?: Environment;
  env: Environment;
  /** False to read no `.env` unless one is named, as a library or a test wants. */
  findDotenv?: boolean;
  /** False to leave a `.env` unread that is a named pipe, since a read waits for its writer. */
  readPipe?: boolean;
}

type Named = Pick<SettingSpec, 'name'>;
type SettingOrigin = 'flag' | 'environment' | 'file' | 'default';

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
  /** Why that file could not be read, or the home folder must not be used. A server starts regardless, and its calls give this error. */
  readonly problem: AppError | undefined;
  private readonly layers: [SettingOrigin, Environment][];
  private readonly parsed = new WeakMap<SettingSpec, unknown>();

  constructor({ program, specs = [], flags = {}, env, findDotenv = true, readPipe = true }: SettingsSources) {
    this.program = program;
    this.specs = specs;
    this.env = env;
    this.layers = [
      ['flag', flags],
      ['environment', env],
    ];
    this.file = this.get(BASE_SETTINGS.dotenv) ?? (findDotenv ? this.findDotenv() : undefined);
    try {
      if (this.file && (readPipe || !isPipe(this.file))) this.layers.push(['file', readDotenv(this.file)]);
    } catch (error) {
      if (!isAppError(error)) throw error;
      this.problem = error;
    }
    // The home folder was needed to find the file, which may name another.
    this.parsed.delete(BASE_SETTINGS.home);
    this.layers.push(['default', Object.fromEntries(this.specs.map((spec) => [spec.name, spec.default]))]);
    this.problem ??= homeFormatProblem(this.home);
  }

  /** The home folder's path. `ensureHome` creates it. */
  get home(): string {
    return this.get(BASE_SETTINGS.home) ?? defaultHome(this.env);
  }

  /** The setting's typed value, or its default. It is parsed once; an unusable one is `not_configured`. */
  get<T>(setting: Setting<T>): T {
    if (!this.parsed.has(setting)) {
      const { name } = setting;
      const value = setting.read(this.text(name) ?? setting.default, {
        resolve: (file) => this.resolve(name, file),
        invalid: (expected) => this.invalid(setting, expected),
      });
      this.parsed.set(setting, value);
    }
    return this.parsed.get(setting) as T;
  }

  /** The value, or a `not_configured` error that says how to supply it. */
  require<T>(setting: Setting<T>): NonNullable<T> {
    const value = this.get(setting);
    if (value === undefined || value === null) throw this.missing(setting);
    return value;
  }

  /** A variable as it was written, for passing it on to another program. */
  text(name: string): string | undefined {
    const [origin, values] = this.layerOf(name) ?? [];
    // The file's reader has trimmed already, except inside quotes, where spaces are meant.
    return origin === 'file' ? values?.[name] : values?.[name]?.trim();
  }

  originOf({ name }: Named): SettingOrigin | undefined {
    return this.layerOf(name)?.[0];
  }

  /** Whether its flag was given with nothing in it, as by `--tools "$UNSET"`. */
  hasBlankFlag({ name }: Named): boolean {
    return this.layers[0]?.[1][name]?.trim() === '';
  }

  /** The error for a setting that has no value. */
  missing({ name }: Named): AppError {
    const spec = this.specs.find((candidate) => candidate.name === name);
    const isReference = this.layers.some(([, values]) => values[name]?.trim().startsWith('op://'));
    const fromVault = `\`npx nx secrets ${this.program}\` (installed: \`quarterdeck secrets ${this.program}\`)`;
    return new AppError(
      'not_configured',
      `${name} is ${isReference ? 'an unresolved op:// reference' : 'not set'}.`,
      {
        hint:
          spec?.secret || isReference
            ? `Run ${fromVault} to fetch it from 1Password, or set ${name} in the environment or in .env. Then restart the server.`
            : `Set ${name} in the environment or in .env, or run ${fromVault}. Then restart the server.`,
        reason: isReference ? 'unresolved_reference' : 'not_set',
      },
    );
  }

  /** The error for a value that is set but unusable. It does not quote the value, which may be secret. */
  invalid({ name }: Named, expected: string): AppError {
    const places = {
      flag: 'on the command line',
      environment: 'in the environment',
      file: `in ${this.file}`,
    };
    const origin = this.originOf({ name });
    return new AppError('not_configured', `${name} must be ${expected}.`, {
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

  /** A relative path in the `.env` file starts at that file's folder. */
  private resolve(name: string, file: string): string {
    const base = this.originOf({ name }) === 'file' && this.file ? path.dirname(this.file) : undefined;
    return expandPath(file, this.env, base);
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
  // A bare scheme, such as `sqlite://` for a database's address, is a choice and holds nothing to hide.
  const isBareScheme = /^[a-z]+:\/\/$/.test(value.trim());
  return isSecret && !isBareScheme ? [value.trim(), ...urlPasswords(value)] : urlPasswords(value);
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

const isPipe = (file: string): boolean => fs.existsSync(file) && fs.statSync(file).isFIFO();

function readDotenv(file: string): Environment {
  let text: string | undefined;
  let reason = 'it does not exist';
  try {
    text = readTextIfExists(file);
  } catch (error) {
    if (isAppError(error)) throw error;
    reason = systemCode(error) ?? 'unknown cause';
  }
  if (text === undefined) {
    throw new AppError('not_configured', `The settings file ${file} cannot be read: ${reason}.`, {
      hint: 'Check its path and permissions, or name another with --dotenv.',
    });
  }
  return Object.fromEntries(parseDotenv(text, file).map(({ name, value }) => [name, value]));
}
