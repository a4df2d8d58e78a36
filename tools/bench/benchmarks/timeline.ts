import fs from 'node:fs';
import path from 'node:path';
import { connect, type Connection } from '@quarterdeck/contract-suite';
import { startSupervisord } from '@quarterdeck/testing';
import {
  type Benchmark,
  type Defer,
  type Figure,
  medians,
  peakMemoryMb,
  timedCall,
  withCleanUp,
} from '../harness.js';

export const method = `
A whole \`get_timeline\` call for an hour in which a program crashed every 5 s. On the same host the
daemon's 500 MB log is ten rotated files; through the API it is one. Medians of 100.`;

const MB = 2 ** 20;
/** The daemon's default `logfile_maxbytes`. */
const FILE_MB = 50;
const RUN_SECONDS = 5;

/** What the daemon logs for one run of a program that keeps crashing. */
function runAt(epochSeconds: number): string {
  const stamp = (later: number): string =>
    `${new Date((epochSeconds + later) * 1000).toISOString().slice(0, 19).replace('T', ' ')},250`;
  return `${stamp(0)} INFO spawned: 'job' with pid 4711
${stamp(1)} INFO success: job entered RUNNING state, process has stayed up for > than 1 seconds (startsecs)
${stamp(4)} WARN exited: job (exit status 3; not expected)\n`;
}

/** A server on a daemon whose log has this size and ends now. The API reaches only one file, so there it is not rotated. */
async function withLog(defer: Defer, megabytes: number, isApiOnly: boolean): Promise<Connection> {
  const daemon = await startSupervisord({
    programs: '[supervisord]\nlogfile_maxbytes=0\n[program:up]\ncommand=sleep 3600',
    env: { TZ: 'UTC' },
  });
  await daemon.stop();
  const runsPerMb = Math.round(MB / runAt(0).length);
  let time = Math.floor(Date.now() / 1000) - megabytes * runsPerMb * RUN_SECONDS;
  fs.rmSync(path.join(daemon.folder, 'main.log'));
  for (let left = megabytes - 1; left >= 0; left--) {
    const backup = isApiOnly ? 0 : Math.floor(left / FILE_MB);
    const runs = Array.from({ length: runsPerMb }, () => runAt((time += RUN_SECONDS) - RUN_SECONDS));
    fs.appendFileSync(path.join(daemon.folder, backup ? `main.log.${backup}` : 'main.log'), runs.join(''), {
      flush: left % FILE_MB === 0,
    });
  }
  defer(() => fs.rmSync(daemon.folder, { recursive: true }));
  await daemon.start();
  defer(() => daemon.stop());
  const env = { ...daemon.env, SUPERVISORD_API_ONLY: String(isApiOnly), LOG_LEVEL: 'silent' };
  const server = await connect('supervisord-mcp', { env });
  defer(() => server.close());
  const { data } = await server.call('get_timeline');
  const exits =
    (data?.events as { kind: string; count: number }[]).find(({ kind }) => kind === 'exited')?.count ?? 0;
  if (exits < 3000 / RUN_SECONDS) throw new Error(`The last hour has only ${exits} exits.`);
  return server;
}

async function compare(defer: Defer, isApiOnly: boolean): Promise<Figure[]> {
  const large = await withLog(defer, 500, isApiOnly);
  const small = await withLog(defer, 1, isApiOnly);
  const times = await medians(
    { small: () => timedCall(small, 'get_timeline'), large: () => timedCall(large, 'get_timeline') },
    { warmUp: 30, samples: 100 },
  );
  const route = isApiOnly ? 'API' : 'same host';
  const peakOf = ({ server }: Connection): number => peakMemoryMb(server.child.pid);
  return [
    {
      name: `The last hour of 500 MB, against 1 MB (${route})`,
      unit: 'ms',
      value: times.large,
      baseline: times.small,
      target: 2,
    },
    {
      name: `Peak memory of that (${route})`,
      unit: 'MB',
      value: peakOf(large),
      baseline: peakOf(small),
      target: 1.25,
    },
  ];
}

const benchmark: Benchmark = async () => [
  ...(await withCleanUp((defer) => compare(defer, false))),
  ...(await withCleanUp((defer) => compare(defer, true))),
];
export default benchmark;
