import { type ChildProcess, type CommonOptions, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { allStatuses, Deadline, pollUntil, systemCode } from '@quarterdeck/base';
import { freePort, temporaryFolder } from './workspace.js';

export interface TestPostgres {
  /** A new, empty database. Its address holds a password. */
  createDatabase(): Promise<string>;
  /** `kill -9` of the server and its backends. */
  kill(): Promise<void>;
  /** SIGSTOP of the server and its backends: connections stay open and silent. Returns the way back. */
  suspend(): () => void;
  /** Starts it again after `kill`, at the same address and with its data. */
  start(): Promise<void>;
  /** Ends it for good and removes its data. */
  stop(): Promise<void>;
}

const PASSWORD = 'test-database-password';
const NOBODY = 65_534;

const run = promisify(execFile);

/** Gives the folder to the account that runs the server, since PostgreSQL refuses to run as root. */
function serverAccountIn(folder: string): CommonOptions {
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : undefined;
  if (user) fs.chownSync(folder, user.uid, user.gid);
  return { ...user, cwd: folder, env: { PATH: process.env.PATH, LC_ALL: 'C' } };
}

let template: Promise<string> | undefined;

/** A data folder to copy, which is far cheaper than running initdb for each server. */
const emptyCluster = (): Promise<string> => (template ??= initialiseCluster());

async function initialiseCluster(): Promise<string> {
  const folder = temporaryFolder();
  const data = path.join(folder, 'data');
  fs.writeFileSync(path.join(folder, 'password'), PASSWORD);
  fs.chmodSync(path.join(folder, 'password'), 0o644);
  const layout = ['--username=quarterdeck', '--pwfile=password', '--auth=password', '--encoding=UTF8'];
  await run('initdb', [...layout, '--no-locale', '--no-sync', data], serverAccountIn(folder)).catch(
    (cause: unknown) => {
      if (systemCode(cause) !== 'ENOENT') throw cause;
      throw new Error('PostgreSQL is not on PATH. `npm test` installs it.', { cause });
    },
  );
  return data;
}

/**
 * Starts a real PostgreSQL of its own on a loopback port.
 * `fsync` is for measuring: without it commits still survive `kill`, though not a power cut.
 */
export async function startPostgres({ fsync = false } = {}): Promise<TestPostgres> {
  const folder = temporaryFolder();
  const data = path.join(folder, 'data');
  const port = await freePort();
  const urlOf = (database: string): string =>
    `postgres://quarterdeck:${PASSWORD}@127.0.0.1:${port}/${database}`;
  const options = serverAccountIn(folder);
  await run('cp', ['-Rp', await emptyCluster(), data], options);
  fs.appendFileSync(
    path.join(data, 'postgresql.conf'),
    `port = ${port}
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
dynamic_shared_memory_type = mmap
max_connections = 200
fsync = ${fsync}
`,
  );

  let server: ChildProcess | undefined;
  let complaint = '';
  const launch = (): Promise<boolean> =>
    new Promise((resolve, reject) => {
      const child = spawn('postgres', ['-D', data], { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
      const endWithTests = (): void => void child.kill('SIGQUIT');
      process.once('exit', endWithTests);
      server = child;
      complaint = '';
      child.stderr.on('data', (chunk: Buffer) => {
        complaint = complaint.slice(-2_000) + chunk.toString();
        if (complaint.includes('ready to accept connections')) resolve(true);
      });
      child.once('error', reject).once('exit', () => {
        process.off('exit', endWithTests);
        server = undefined;
        resolve(false);
      });
    });
  const start = async (): Promise<void> => {
    if (server) return;
    // It refuses to start while a killed backend still holds the shared memory.
    const { done } = await pollUntil(launch, Boolean, { deadline: Deadline.in(30_000), intervalMs: 100 });
    if (!done) throw new Error(`PostgreSQL did not start: ${complaint}`);
  };
  await start();

  let databases = 0;
  return {
    async createDatabase() {
      const name = `test_${++databases}`;
      const { default: pg } = await import('pg');
      const client = new pg.Client(urlOf('postgres'));
      await client.connect();
      await client.query(`create database ${name}`).finally(() => client.end());
      return urlOf(name);
    },
    async kill() {
      if (!server) return;
      // Each backend leads a process group of its own. Without /proc, they end on noticing the death.
      server.kill('SIGSTOP');
      signalChildrenOf(server.pid, 'SIGKILL');
      server.kill('SIGKILL');
      await once(server, 'exit');
    },
    suspend() {
      const signalAll = (signal: NodeJS.Signals): void => {
        server?.kill(signal);
        signalChildrenOf(server?.pid, signal);
      };
      signalAll('SIGSTOP');
      return () => signalAll('SIGCONT');
    },
    start,
    async stop() {
      if (!fs.existsSync(data)) return;
      // Only a running server can give back the System V segment that a killed one left.
      await start();
      if (server?.kill('SIGQUIT')) await once(server, 'exit');
      fs.rmSync(folder, { recursive: true, force: true });
    },
  };
}

function signalChildrenOf(parent: number | undefined, signal: NodeJS.Signals): void {
  const processes = fs.existsSync('/proc') ? allStatuses() : [];
  for (const { pid } of processes.filter((each) => each.parent === parent)) {
    try {
      process.kill(pid, signal);
    } catch {
      // It has ended meanwhile.
    }
  }
}
