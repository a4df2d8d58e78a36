import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { Deadline, pollUntil } from '@quarterdeck/base';
import { freePort, temporaryFolder } from './workspace.js';

export interface SupervisordOptions {
  /** `[program:x]` and other sections. `%(here)s` is the daemon's folder. */
  programs?: string;
  transport?: 'socket' | 'tcp';
  auth?: { username: string; password: string };
  /** Written into the folder first, by relative path. `conf.d/*.conf` is included. */
  files?: Record<string, string | Uint8Array>;
  /** A folder to copy, whose own supervisord.conf listens on `s.sock`. It replaces `programs`. */
  copyOf?: string;
  /** The daemon's environment, besides PATH. */
  env?: Record<string, string>;
}

export interface TestSupervisord {
  url: string;
  folder: string;
  configFile: string;
  /** The settings that point a server at this daemon. */
  env: Record<string, string>;
  /** The daemon's own log. */
  mainLog(): string;
  /** Ends the daemon and its processes. */
  stop(): Promise<void>;
  /** Starts it again after `stop`, at the same address. */
  start(): Promise<void>;
}

/** Starts a real supervisord of its own in a temporary folder, and waits until it listens. */
export async function startSupervisord(options: SupervisordOptions = {}): Promise<TestSupervisord> {
  const { transport = 'socket', auth, files = {}, copyOf } = options;
  const folder = temporaryFolder();
  const configFile = path.join(folder, 'supervisord.conf');
  const socket = path.join(folder, 's.sock');
  const port = transport === 'tcp' ? await freePort() : undefined;
  const url = port ? `http://127.0.0.1:${port}` : `unix://${socket}`;
  const address = port ? { host: '127.0.0.1', port } : { path: socket };
  const login = auth ? `username=${auth.username}\npassword=${auth.password.replaceAll('%', '%%')}\n` : '';
  const listener = port ? `[inet_http_server]\nport=127.0.0.1:${port}` : `[unix_http_server]\nfile=${socket}`;

  if (copyOf) copyFolder(copyOf, folder);
  else fs.writeFileSync(configFile, baseConfig(url, login, options.programs ?? ''));
  fs.appendFileSync(configFile, `\n${listener}\n${login}`);
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }

  let daemon: ChildProcess | undefined;
  const stop = async (): Promise<void> => {
    if (daemon?.pid && daemon.exitCode === null && daemon.kill('SIGTERM')) {
      // Left alone, the daemon sleeps for a second after stopping each group. A connection wakes it.
      const waking = setInterval(() => void accepts(address), 20);
      await once(daemon, 'exit').finally(() => clearInterval(waking));
    }
    daemon = undefined;
  };
  const start = async (): Promise<void> => {
    const child = (daemon = spawn('supervisord', ['--nodaemon', '--silent', '-c', configFile], {
      cwd: folder,
      env: { PATH: process.env.PATH, LC_ALL: 'C.UTF-8', ...options.env },
      stdio: ['ignore', 'ignore', 'pipe'],
    }));
    let complaint = '';
    child.stderr.on('data', (chunk: Buffer) => (complaint += chunk.toString()));
    await once(child, 'spawn').catch((cause: unknown) => {
      throw new Error('supervisord is not on PATH. `npm test` installs it.', { cause });
    });
    const endWithTests = (): void => void child.kill('SIGTERM');
    process.once('exit', endWithTests);
    child.once('exit', () => process.off('exit', endWithTests));
    const { value: isUp } = await pollUntil(
      () => accepts(address),
      (accepted) => accepted || child.exitCode !== null,
      { deadline: Deadline.in(45_000) },
    );
    if (isUp) return;
    await stop();
    throw new Error(`supervisord did not start: ${complaint}`);
  };
  await start();
  return {
    url,
    folder,
    configFile,
    env: {
      SUPERVISORD_URL: url,
      ...(auth && { SUPERVISORD_USERNAME: auth.username, SUPERVISORD_PASSWORD: auth.password }),
    },
    mainLog: () => fs.readFileSync(path.join(folder, 'main.log'), 'utf8'),
    stop,
    start,
  };
}

function baseConfig(url: string, login: string, programs: string): string {
  return `[supervisord]
logfile=%(here)s/main.log
pidfile=%(here)s/s.pid
childlogdir=%(here)s

[rpcinterface:supervisor]
supervisor.rpcinterface_factory=supervisor.rpcinterface:make_main_rpcinterface

[supervisorctl]
serverurl=${url}
${login}
[include]
files=conf.d/*.conf

${programs}
`;
}

/** Unlike `fs.cpSync`, it leaves the copy writable when the original is not. */
function copyFolder(from: string, to: string): void {
  fs.mkdirSync(to, { recursive: true });
  for (const entry of fs.readdirSync(from, { withFileTypes: true })) {
    const [source, target] = [path.join(from, entry.name), path.join(to, entry.name)];
    if (entry.isDirectory()) copyFolder(source, target);
    // A daemon that was stopped as it started leaves its socket behind.
    else if (!entry.isSocket()) fs.writeFileSync(target, fs.readFileSync(source));
  }
}

function accepts(address: net.NetConnectOpts): Promise<boolean> {
  return new Promise((resolve) => {
    const connection = net.connect(address, () => {
      connection.destroy();
      resolve(true);
    });
    connection.on('error', () => resolve(false));
  });
}
