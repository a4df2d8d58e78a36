import fs from 'node:fs';
import path from 'node:path';
import {
  AppError,
  type Backend,
  expandPath,
  isAppError,
  readTextIfExists,
  type Redactor,
  type Settings,
  type SettingSpec,
  systemCode,
} from '@quarterdeck/base';
import type { CoderOptions } from '@quarterdeck/coder-client';
import { SETTINGS } from './settings.js';

/** Where requests go and with which token. `source` is for `doctor`. */
export type Login = Pick<CoderOptions, 'token' | 'renewal'> & { url: URL; source: string };

/** `coder login` writes its two files together. */
const SAME_LOGIN_MS = 5000;

const addressOf = ({ origin, pathname }: URL): string => origin + pathname.replace(/\/+$/, '');

/** The files that `coder login` leaves: `url` and `session`. */
export class StoredLogin {
  readonly folder: string;
  private readonly hasKeyring: boolean;

  constructor(settings: Settings, platform: NodeJS.Platform = process.platform) {
    const { env } = settings;
    const parents: Partial<Record<NodeJS.Platform, string>> = {
      darwin: '~/Library/Application Support',
      win32: env.APPDATA || '~/AppData/Roaming',
    };
    const parent = parents[platform] ?? (env.XDG_CONFIG_HOME || '~/.config');
    this.folder = settings.get(SETTINGS.configDir) ?? path.join(expandPath(parent, env), 'coderv2');
    this.hasKeyring = platform === 'darwin' || platform === 'win32';
  }

  url(): URL | undefined {
    const text = this.read('url');
    if (text === undefined) return undefined;
    if (/^https?:\/\/\S+$/i.test(text) && URL.canParse(text)) return new URL(text);
    throw this.unusable('url', 'it holds no http or https address');
  }

  /** The token, only if it was stored for this address. */
  tokenFor(url: URL): string | undefined {
    const token = this.read('session');
    const stored = this.url();
    if (token === undefined || !stored || addressOf(stored) !== addressOf(url)) return undefined;
    // A later login into the keyring rewrites `url` alone, so an older `session` may be another deployment's.
    if (this.hasKeyring && this.writtenAt('url') - this.writtenAt('session') > SAME_LOGIN_MS)
      return undefined;
    if (!/^[!-~]+$/.test(token)) throw this.unusable('session', 'it holds more than a token');
    return token;
  }

  /** The command that stores both files. */
  command(url?: URL): string {
    return `\`coder login ${this.hasKeyring ? '--use-keyring=false ' : ''}${url ? addressOf(url) : 'URL'}\``;
  }

  private writtenAt(name: string): number {
    return fs.statSync(path.join(this.folder, name), { throwIfNoEntry: false })?.mtimeMs ?? 0;
  }

  private read(name: string): string | undefined {
    try {
      return readTextIfExists(path.join(this.folder, name))?.trim() || undefined;
    } catch (error) {
      if (isAppError(error) && error.reason === 'not_utf8') throw this.unusable(name, 'it is not UTF-8 text');
      throw this.unusable(name, systemCode(error) ?? 'unknown cause');
    }
  }

  private unusable(name: string, cause: string): AppError {
    return new AppError('not_configured', `${path.join(this.folder, name)} cannot be used: ${cause}.`, {
      hint: `Run ${this.command()} again, or set CODER_URL and CODER_SESSION_TOKEN.`,
    });
  }
}

/** The error of a missing setting, with `coder login` as the first way out. */
function missing(settings: Settings, spec: SettingSpec, stored: StoredLogin, url?: URL): AppError {
  const { message, hint, reason } = settings.missing(spec);
  const forWhom = url ? ` for ${addressOf(url)}` : '';
  return new AppError('not_configured', `${message} ${stored.folder} holds no login${forWhom}.`, {
    hint: `Run ${stored.command(url)}. Or: ${hint}`,
    // Whoever has an address means to use it.
    reason: url ? undefined : reason,
  });
}

/** A configured token is never sent to the stored address: it may be another deployment's. */
function findUrl(settings: Settings, stored: StoredLogin): URL | undefined {
  const isConfigured = (settings.get(SETTINGS.url) ?? settings.get(SETTINGS.token)) !== undefined;
  return isConfigured ? settings.require(SETTINGS.url) : stored.url();
}

export function describeBackend(settings: Settings): Backend {
  const stored = new StoredLogin(settings);
  const url = findUrl(settings, stored);
  if (!url) throw missing(settings, SETTINGS.url, stored);
  return { address: addressOf(url), origin: settings.get(SETTINGS.url) ? 'configured' : 'found' };
}

export function findLogin(
  settings: Settings,
  redactor: Pick<Redactor, 'add'>,
  stored = new StoredLogin(settings),
): Login {
  const url = findUrl(settings, stored);
  const configured = settings.get(SETTINGS.token);
  if (url && configured) return { url, token: configured, source: 'CODER_SESSION_TOKEN' };

  const readToken = (): string | undefined => {
    const token = url && stored.tokenFor(url);
    redactor.add(token);
    return token;
  };
  const token = readToken();
  if (!url || !token) throw missing(settings, SETTINGS.token, stored, url);
  return {
    url,
    token,
    source: `the login in ${stored.folder}`,
    renewal: {
      hint: `The stored login has expired or was revoked. Run ${stored.command(url)}, then try again: no restart is needed.`,
      readToken,
    },
  };
}
