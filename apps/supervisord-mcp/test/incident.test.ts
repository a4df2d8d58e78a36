// A real redis fails on a typo, six workers on another host follow, and a web server hangs. All logs are AUTO.
import fs from 'node:fs';
import { connect } from '@quarterdeck/contract-suite';
import { freePort, startSupervisord } from '@quarterdeck/testing';
import { afterAll, beforeAll, expect, it, vi } from 'vitest';
import { web, WEB_FILES } from './web-server.js';

const [redisPort, apiPort] = [await freePort(), await freePort()];
const redis = (more = '') =>
  `[program:redis]\ncommand=redis-server --bind 127.0.0.1 --port ${redisPort} ${more}\nstartretries=1\n`;
const [db, app] = await Promise.all([
  startSupervisord({ files: { 'conf.d/redis.conf': redis() }, env: { TZ: 'NPT-5:45' }, transport: 'tcp' }),
  startSupervisord({
    files: {
      ...WEB_FILES,
      // It does not name redis, so only the order of events can point there.
      'worker.sh': `exec 3<>/dev/tcp/127.0.0.1/${redisPort} || exit 1\necho "worker $$ is ready"\nread -r <&3\necho "connection lost" >&2\nexit 1`,
    },
    programs: `${web('api', apiPort)}
[program:worker]\ncommand=bash worker.sh\nnumprocs=6\nprocess_name=worker_%(process_num)02d\nautostart=false\nautorestart=true\nstartretries=1`,
  }),
]);
const { call, url, token, close } = await connect('supervisord-mcp', {
  transport: 'http',
  env: {
    SUPERVISORD_HOSTS: `db=${db.url},app=${app.url},gone=unix://${app.folder}/none.sock`,
    SUPERVISORD_PROBES: `redis=tcp://127.0.0.1:${redisPort},api=http://127.0.0.1:${apiPort}`,
    SUPERVISORD_EDIT_CONFIG: 'true',
  },
});
afterAll(async () => {
  await close();
  await Promise.all([db.stop(), app.stop()]);
});
let apply;

beforeAll(async () => {
  await call('start_process', { name: 'redis', host: 'db' });
  await call('start_process', { name: 'worker', host: 'app' });
  const [api] = (await call('start_process', { name: 'api', host: 'app' })).data.results;
  fs.writeFileSync(`${db.folder}/conf.d/redis.conf`, redis('--maxmemroy 1gb'));
  apply = await call('apply_config', { host: 'db' });
  const fatalCount = async () => (await call('list_processes', { state: 'FATAL' })).data.total_count;
  await vi.waitFor(async () => expect(await fatalCount()).toBe(7), 30_000);
  process.kill(api.pid, 'SIGSTOP');
}, 60_000);

it('tells the whole story in three calls and 8 KB', async () => {
  const replies = await Promise.all(
    ['list_processes', 'diagnose_process', 'get_timeline'].map((tool) => call(tool)),
  );
  const [
    list,
    {
      data: { diagnoses },
    },
    {
      data: { events },
    },
  ] = replies;
  expect(list.message).toContain('7 FATAL, 1 RUNNING; 1 unresponsive');
  expect(diagnoses).toMatchObject([
    {
      host: 'db',
      name: 'redis',
      kind: 'crash_at_start',
      verdict: expect.stringContaining('began with a change to its config: changed by apply_config'),
      exit_status: 1,
      evidence: expect.arrayContaining([expect.stringContaining('maxmemroy')]),
    },
    {
      host: 'app',
      alike: { length: 5 },
      verdict: expect.stringContaining('Down before it: redis on db (FATAL'),
      evidence: expect.arrayContaining([expect.stringContaining('Connection refused')]),
    },
    { host: 'app', name: 'api', kind: 'unresponsive' },
  ]);
  const story = events.slice(events.findLastIndex(({ kind }) => kind === 'config_changed'));
  const kindsOf = (wanted) => story.filter(({ name }) => name === wanted).map(({ kind }) => kind);
  expect(story[0]).toMatchObject({ name: 'redis', detail: 'changed by apply_config' });
  expect(kindsOf('redis').slice(0, 4)).toEqual(['config_changed', 'stopped', 'started', 'exited']);
  expect(kindsOf('worker:*')).toEqual(['exited', 'started', 'gave_up']);

  // A client gives its model either the text or the structure.
  const bytesOf = (form) => Buffer.byteLength(replies.map(form).join(''));
  expect(bytesOf(({ text }) => text)).toBeLessThan(8000);
  expect(bytesOf(({ text: _, ...envelope }) => JSON.stringify(envelope))).toBeLessThan(8000);
});

it('points from the workers alone to redis', async () => {
  expect((await call('diagnose_process', { name: 'worker' })).data.diagnoses).toMatchObject([
    { verdict: expect.stringContaining('redis on db') },
  ]);
});

it('shows it in /metrics', async () => {
  const response = await fetch(new URL('/metrics', url), { headers: { authorization: `Bearer ${token}` } });
  const lines = (await response.text()).split('\n');
  expect(lines).toEqual(
    expect.arrayContaining([
      'supervisord_up{host="db"} 1',
      'supervisord_up{host="gone"} 0',
      'supervisord_process_state{host="db",name="redis",group="redis",state="FATAL"} 1',
      'supervisord_process_state{host="db",name="redis",group="redis",state="RUNNING"} 0',
      expect.stringMatching(
        /^supervisord_process_restarts\{host="app",name="worker:worker_00",group="worker"\} [2-9]$/,
      ),
      'supervisord_process_restarts{host="app",name="api",group="api"} 0',
      'mcp_tool_calls_total{tool="apply_config",status="error"} 1',
    ]),
  );
  expect(lines.filter((line) => line.startsWith('supervisord_process_probe_success'))).toEqual([
    'supervisord_process_probe_success{host="db",name="redis",group="redis"} 0',
    'supervisord_process_probe_success{host="app",name="api",group="api"} 0',
  ]);
});

it('undoes the change, as the failed apply advised', async () => {
  expect(apply.error.hint).toContain('rollback_config');
  expect(await call('rollback_config', { host: 'db' })).toMatchObject({ success: true });
  expect(fs.readFileSync(`${db.folder}/conf.d/redis.conf`, 'utf8')).toBe(redis());
  expect((await call('start_process', { name: 'worker', host: 'app' })).status).toBe('ok');
  expect((await call('restart_process', { name: 'api', host: 'app' })).message).toContain('passes its probe');
  expect((await call('diagnose_process')).data.diagnoses).toEqual([]);
});
