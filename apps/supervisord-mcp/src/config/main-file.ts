// The API does not say which supervisord.conf a daemon reads, but its command line does.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import {
  allStatuses,
  attempt,
  commandLineOf,
  type Environment,
  environmentOf,
  statusOf,
} from '@quarterdeck/base';
import { endpointFromConfig, expand } from '@quarterdeck/supervisord-client';
import type { Daemon } from '../hosts/daemon.js';
import type { Services } from '../services.js';
import { Copies } from './copies.js';
import { type ConfigFiles, readFile, readFiles, sectionsIn, settingIn } from './files.js';

export interface LocalFiles extends ConfigFiles {
  pid: number;
  /** The daemon's environment. */
  env: Environment;
}

/** Tells a process from a later one with its pid. */
export const runOf = (pid: number): string => `${pid}-${statusOf(pid)?.startTicks}`;

const envOf = (pid: number): Environment => Object.fromEntries(environmentOf(pid));

/** The daemon's files, if we share them and can tell which they are. */
export async function findFiles(
  daemon: Daemon,
  { home, configFile }: Services,
  signal: AbortSignal,
): Promise<LocalFiles | undefined> {
  const pid = (await daemon.sharesFiles(signal)) && (await daemon.localPid(signal));
  if (!pid) return undefined;
  const env = envOf(pid);
  const { certain, possible, folders } = mainFilesOf(pid);
  const candidates = configFile ? [...possible, configFile] : possible;
  const main =
    certain ??
    // An edit may have taken away what identified the file before.
    candidates.find((file) => new Copies(home, file).readNotes().run === runOf(pid)) ??
    candidates.find((file) => describes(readFiles(file, env), { daemon, pid, env, folders }));
  return main === undefined ? undefined : { ...readFiles(main, env), pid, env };
}

/** Whether a supervisord on this machine may be the one at this address. It sends nothing. */
export function mayBeLocal(address: string): boolean {
  if (process.platform !== 'linux') return false;
  if (address.startsWith('unix://')) return fs.existsSync(address.slice('unix://'.length));
  const { hostname, port } = new URL(address);
  if (!isOwnHost(hostname)) return false;
  return allStatuses().some(({ pid }) => {
    if (!commandLineOf(pid).includes('supervisord')) return false;
    const env = envOf(pid);
    return mainFilesOf(pid).possible.some((main) => {
      const listener = settingIn(readFiles(main, env).files, 'inet_http_server', 'port');
      return listener && attempt(() => expand(listener, main, env).split(':').at(-1)) === (port || '80');
    });
  });
}

function isOwnHost(name: string): boolean {
  if (/^(127\.|0\.0\.0\.0$|localhost$)/.test(name)) return true;
  if (name.split('.')[0] === os.hostname().toLowerCase().split('.')[0]) return true;
  const interfaces = Object.values(os.networkInterfaces()).flat();
  return interfaces.some((own) => own && [own.address, `[${own.address}]`].includes(name));
}

function mainFilesOf(pid: number): { certain?: string; possible: string[]; folders: string[] } {
  const words = commandLineOf(pid).split('\0');
  const start = words.findIndex((word) => path.basename(word).includes('supervisor'));
  const named = configOption(words.slice(start + 1));
  const cwd = attempt(() => fs.readlinkSync(`/proc/${pid}/cwd`));
  // A daemon that has changed its directory still has the shell's PWD.
  const folders = [cwd, envOf(pid).PWD].flatMap((folder) => folder ?? []);
  const prefix = path.dirname(path.dirname(words[start] ?? ''));
  const searched = [
    `${prefix}/etc/supervisord.conf`,
    `${prefix}/supervisord.conf`,
    'supervisord.conf',
    'etc/supervisord.conf',
    '/etc/supervisord.conf',
    '/etc/supervisor/supervisord.conf',
  ];
  const possible = (named ? [named] : searched).flatMap((file) =>
    (folders.length > 0 ? folders : ['/']).map((folder) => path.resolve(folder, file)),
  );
  // The daemon resolves a relative path anew at every reading.
  const isCertain = named && (path.isAbsolute(named) || (cwd && fs.existsSync(possible[0]!)));
  return { certain: isCertain ? possible[0] : undefined, possible: [...new Set(possible)], folders };
}

/** The value of `-c` as getopt reads it: also `-ncFILE`, and any unique start of `--configuration`. */
export function configOption(words: string[]): string | undefined {
  for (const [index, word] of words.entries()) {
    const [, long, value] = /^(--co[a-z]*)(?:=(.*))?$/s.exec(word) ?? [];
    if (long && '--configuration'.startsWith(long)) return value ?? words[index + 1];
    const short = /^-[nkts]*c(.*)$/s.exec(word);
    if (short) return short[1] || words[index + 1];
  }
  return undefined;
}

/** Whether the files are this daemon's: by its pid in their pidfile or, where that holds none, by its address. */
function describes(
  { main, files }: ConfigFiles,
  { daemon, pid, env, folders }: { daemon: Daemon; pid: number; env: Environment; folders: string[] },
): boolean {
  if (!files.flatMap(sectionsIn).some(({ name }) => name === 'supervisord')) return false;
  const setting = settingIn(files, 'supervisord', 'pidfile');
  const pidfile = (setting && attempt(() => expand(setting, main, env))) ?? 'supervisord.pid';
  const pids = folders.map((folder) => Number(readFile(path.resolve(folder, pidfile))?.content));
  if (pids.some(Boolean)) return pids.includes(pid);
  const isAtAddress = attempt(() => endpointFromConfig(main, env)?.address) === daemon.supervisor.address;
  return isAtAddress && !(setting && path.isAbsolute(pidfile) && !fs.existsSync(pidfile));
}
