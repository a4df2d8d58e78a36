import fs from 'node:fs';
import path from 'node:path';
import { openServer } from '@quarterdeck/contract-suite';
import { freePort, temporaryFolder } from '@quarterdeck/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { CRASH, serve } from '../../test/serve.js';
import { server } from '../server.js';

const patiently = { timeout: 25_000, interval: 100 };
const closedPort = await freePort();
const { daemon, call, attention, runtime, status, until } = await serve(
  {
    files: {
      // It fails to start, comes up and crashes, and then fails to start until supervisord gives up.
      'loop.sh':
        'echo >> "$0.runs"\n[ -e "$0.fixed" ] && exec sleep 600\n[ $(wc -l < "$0.runs") = 2 ] && sleep 3\nexit 3',
    },
    programs: `[program:mail]\ncommand=sh -c "echo refused password=hunter22 >&2 && exit 4"\nstartretries=0\nstartsecs=20
[program:absent]\ncommand=/no/such/program\nstartretries=0
[program:job]\ncommand=true\nstartsecs=0\nautorestart=false
[program:idle]\n${CRASH}\nautostart=false
[program:shot]\ncommand=sleep 600\nautorestart=false
[program:phoenix]\ncommand=sleep 600
[program:deaf]\ncommand=sleep 600\nstartsecs=0
[program:loop]\ncommand=sh %(here)s/loop.sh\nautostart=false\nstartretries=1`,
  },
  { SUPERVISORD_PROBES: `deaf=tcp://127.0.0.1:${closedPort}` },
);

const itemOf = async (name, read = attention) => (await read()).items.find(({ subject }) => subject === name);

function open(env) {
  const opened = openServer(server, env);
  onTestFinished(opened.close);
  return opened;
}

it('gives what is down or unresponsive with its cause, and nothing for what is well', async () => {
  for (const name of ['shot', 'phoenix']) await until(name, 'RUNNING');
  for (const name of ['shot', 'phoenix']) process.kill((await status(name)).pid, 'SIGKILL');
  const seen = new Set();
  const subjects = async () => {
    const names = (await attention()).items.map(({ subject }) => subject).sort();
    names.forEach((name) => seen.add(name));
    return names;
  };
  await expect.poll(subjects, patiently).toEqual(['absent', 'deaf', 'mail', 'shot']);
  expect(seen).not.toContain('phoenix');

  const mail = await itemOf('mail');
  expect(mail.summary).toMatch(/given up: it exited with status 4.*refused password=\[redacted\]/);
  expect(mail.since).toBe((await call('diagnose_process', { name: 'mail' })).data.since);
  expect((await itemOf('absent')).summary).toContain('/no/such/program');
  expect((await itemOf('shot')).summary).toContain('SIGKILL');
  expect(await itemOf('deaf')).toMatchObject({ kind: 'process_unresponsive', since: null });
  for (const { next, subject } of (await attention()).items)
    expect((await call(next.tool, next.arguments)).data.name).toBe(subject);

  await call('start_process', { name: 'shot' });
  await call('stop_process', { name: 'deaf' });
  expect(await subjects()).toEqual(['absent', 'mail']);
});

it('reads no log of a process again while nothing changes', async () => {
  await until('mail', 'FATAL');
  const before = await itemOf('mail');
  const [first] = (await runtime.services()).hosts.all;
  const batch = vi.spyOn(first.supervisor, 'batch');
  onTestFinished(() => batch.mockRestore());
  fs.writeFileSync(
    (await first.supervisor.listProcesses()).find(({ name }) => name === 'mail').logFiles.stderr,
    '',
  );
  expect(await itemOf('mail')).toEqual(before);
  expect(JSON.stringify(batch.mock.calls)).not.toContain('mail');
});

it('keeps one item through every state of a crash loop, also for a server that has just started', async () => {
  const starting = call('start_process', { name: 'loop' });
  await expect.poll(() => itemOf('loop'), patiently).toBeDefined();
  const { id, since } = await itemOf('loop');
  const states = new Set();
  const observe = async () => {
    const fresh = openServer(server, daemon.env);
    const items = [await itemOf('loop'), await itemOf('loop', fresh.attention).finally(fresh.close)];
    readings.push(...items.map((item) => [item?.id, item?.since]));
    const { state } = await status('loop');
    states.add(state);
    return state;
  };
  const readings = [];
  await expect.poll(observe, patiently).toBe('FATAL');
  await starting;
  expect(states).toContain('RUNNING');
  expect(readings).toEqual(readings.map(() => [id, since]));

  fs.writeFileSync(path.join(daemon.folder, 'loop.sh.fixed'), '');
  await call('start_process', { name: 'loop' });
  expect(await itemOf('loop')).toBeUndefined();
}, 60_000);

it('names the host of each item, and the host that does not answer', async () => {
  await until('mail', 'FATAL');
  const away = `away=http://127.0.0.1:${closedPort}`;
  const { items, problems } = await open({ SUPERVISORD_HOSTS: `here=${daemon.url},${away}` }).attention();
  expect(items.find(({ subject }) => subject === 'mail')).toMatchObject({
    id: 'process_down:here/mail',
    host: 'here',
    next: { arguments: { name: 'mail', host: 'here' } },
  });
  expect(problems).toMatchObject([{ message: expect.stringContaining('Host away') }]);
  for (const SUPERVISORD_HOSTS of [away, 'nonsense'])
    await expect(open({ SUPERVISORD_HOSTS }).attention()).rejects.toMatchObject({ code: 'unavailable' });
});

it.each([
  ['names no daemon', '[supervisord]'],
  ['names one that does not run', '[unix_http_server]\nfile=%(here)s/none.sock'],
])("is not configured where only the system's config file exists, and %s", async (_, config) => {
  const prefix = temporaryFolder();
  fs.mkdirSync(path.join(prefix, 'bin'));
  fs.writeFileSync(path.join(prefix, 'bin/supervisord'), '', { mode: 0o755 });
  fs.writeFileSync(path.join(prefix, 'supervisord.conf'), config);
  const { attention } = open({ PATH: path.join(prefix, 'bin') });
  await expect(attention()).rejects.toMatchObject({ code: 'not_configured' });
});
