import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { connect, type Connection } from '@quarterdeck/contract-suite';
import { startSupervisord, type TestSupervisord } from '@quarterdeck/testing';
import {
  type Benchmark,
  type Defer,
  type Figure,
  medians,
  peakMemoryMb,
  timed,
  timedCall,
  withCleanUp,
} from '../harness.js';

export const method = `
A whole MCP call over stdio to a real daemon's socket, in medians. The bare call is \`getAllProcessInfo\` on
a kept-alive connection, its reply unparsed. \`supervisorctl\` includes Python's start. Memory is a new
server's peak after it has searched 1 GB: in one log, or in a 16 MB log again and again.`;

const LIST_REQUEST =
  '<?xml version="1.0"?><methodCall><methodName>supervisor.getAllProcessInfo</methodName><params/></methodCall>';
const MB = 2 ** 20;

async function open(
  defer: Defer,
  programs: string,
  env = {},
): Promise<{ daemon: TestSupervisord; server: Connection }> {
  const daemon = await startSupervisord({ programs });
  defer(() => daemon.stop());
  const server = await connect('supervisord-mcp', { env: { ...daemon.env, ...env, LOG_LEVEL: 'silent' } });
  defer(() => server.close());
  return { daemon, server };
}

/** Its exit status reports the processes' states, which is no failure here. */
function supervisorctl({ configFile }: TestSupervisord, ...args: string[]): Promise<number> {
  return timed(() => once(execFile('supervisorctl', ['-c', configFile, ...args]), 'close'));
}

async function listing(
  defer: Defer,
  count: number,
  samples: number,
): Promise<Record<'bare' | 'ours' | 'ctl', number>> {
  const programs = `[program:pool]\ncommand=sleep 3600\nnumprocs=${count}\nprocess_name=p%(process_num)d\nstdout_logfile=NONE\nredirect_stderr=true`;
  const { daemon, server } = await open(defer, programs);
  await server.call('start_process', { name: 'pool' });
  const agent = new http.Agent({ keepAlive: true });
  defer(() => agent.destroy());
  const bare = async (): Promise<void> => {
    const request = http.request({
      socketPath: daemon.url.slice('unix://'.length),
      path: '/RPC2',
      method: 'POST',
      agent,
    });
    const [response] = (await once(request.end(LIST_REQUEST), 'response')) as [http.IncomingMessage];
    await once(response.resume(), 'end');
  };
  return {
    ...(await medians(
      { bare: () => timed(bare), ours: () => timedCall(server, 'list_processes') },
      { warmUp: samples, samples },
    )),
    ...(await medians({ ctl: () => supervisorctl(daemon, 'status') }, { warmUp: 1, samples: 5 })),
  };
}

async function crash(defer: Defer): Promise<Figure> {
  const { daemon, server } = await open(
    defer,
    '[program:crash]\ncommand=sh -c "exit 3"\nautostart=false\nstartretries=0',
  );
  const { ours, ctl } = await medians(
    {
      ours: () => timedCall(server, 'start_process', { name: 'crash' }, true),
      ctl: () => supervisorctl(daemon, 'start', 'crash'),
    },
    { warmUp: 1, samples: 7 },
  );
  return {
    name: 'A start that crashes, against `supervisorctl start`',
    unit: 'ms',
    value: ours,
    baseline: ctl,
    target: 0.2,
  };
}

/** One program for each size, with a log of that many megabytes. */
async function withLogs(
  defer: Defer,
  sizes: Record<string, number>,
  isApiOnly: boolean,
): Promise<Connection> {
  const programs = Object.keys(sizes).map(
    (name) => `[program:${name}]\ncommand=true\nautostart=false\nstdout_logfile=%(here)s/${name}.log`,
  );
  const witness = '[program:up]\ncommand=sleep 3600';
  const { daemon, server } = await open(defer, [...programs, witness].join('\n'), {
    SUPERVISORD_API_ONLY: String(isApiOnly),
  });
  const megabyte = Buffer.alloc(MB, `${'GET /orders/17 200 '.padEnd(63, '.')}\n`);
  for (const [name, megabytes] of Object.entries(sizes)) {
    const file = path.join(daemon.folder, `${name}.log`);
    defer(() => fs.rmSync(file));
    for (let written = 0; written < megabytes; written++)
      fs.appendFileSync(file, megabyte, { flush: written === megabytes - 1 });
  }
  return server;
}

const routeOf = (isApiOnly: boolean): string => (isApiOnly ? 'API' : 'same host');

async function tail(defer: Defer, isApiOnly: boolean): Promise<Figure> {
  const server = await withLogs(defer, { small: 1, large: 1024 }, isApiOnly);
  const read = (name: string) => () => timedCall(server, 'get_logs', { name });
  const { small, large } = await medians(
    { small: read('small'), large: read('large') },
    { warmUp: 100, samples: 200 },
  );
  return {
    name: `Last 100 lines of 1 GB, against 1 MB (${routeOf(isApiOnly)})`,
    unit: 'ms',
    value: large,
    baseline: small,
    target: 2,
  };
}

/** A new server's peak after scanning 1 GB in all, so that only the log's size differs. */
async function peakOfSearch(defer: Defer, megabytes: number, isApiOnly: boolean): Promise<number> {
  const server = await withLogs(defer, { log: megabytes }, isApiOnly);
  // On a slow machine a search ends at its deadline, so the bytes are counted.
  for (let scanned = 0; scanned < 1024 * MB;) {
    const reply = await server.call('search_logs', { name: 'log', pattern: 'absent', scan_mb: megabytes });
    if (!reply.data?.scanned_bytes) throw new Error(`search_logs: ${reply.message}`);
    scanned += Number(reply.data.scanned_bytes);
  }
  return peakMemoryMb(server.server.child.pid);
}

async function searchMemory(isApiOnly: boolean): Promise<Figure> {
  return {
    name: `Peak memory searching 1 GB, against 16 MB (${routeOf(isApiOnly)})`,
    unit: 'MB',
    value: await withCleanUp((defer) => peakOfSearch(defer, 1024, isApiOnly)),
    baseline: await withCleanUp((defer) => peakOfSearch(defer, 16, isApiOnly)),
    target: 1.25,
  };
}

const benchmark: Benchmark = async () => {
  const few = await withCleanUp((defer) => listing(defer, 10, 300));
  const many = await withCleanUp((defer) => listing(defer, 500, 40));
  return [
    {
      name: 'Listing 10, against the bare call plus 1 ms',
      unit: 'ms',
      value: few.ours,
      baseline: few.bare + 1,
      target: 2,
    },
    {
      name: 'Listing 500, against the bare call',
      unit: 'ms',
      value: many.ours,
      baseline: many.bare,
      target: 1.2,
    },
    {
      name: 'Listing 10, against `supervisorctl status`',
      unit: 'ms',
      value: few.ours,
      baseline: few.ctl,
      target: 1,
    },
    {
      name: 'Listing 500, against `supervisorctl status`',
      unit: 'ms',
      value: many.ours,
      baseline: many.ctl,
      target: 1,
    },
    await withCleanUp(crash),
    await withCleanUp((defer) => tail(defer, true)),
    await withCleanUp((defer) => tail(defer, false)),
    await searchMemory(true),
    await searchMemory(false),
  ];
};
export default benchmark;
