import fs from 'node:fs';
import { openServer } from '@quarterdeck/contract-suite';
import { expect, onTestFinished } from 'vitest';
import { it } from '../../test/serve-config.js';
import { serve } from '../../test/serve.js';
import { server } from '../server.js';

const TRACEBACK = `printf 'Traceback (most recent call last):\\n  File "app.py", line 1\\nKeyError: 7\\n' >&2`;
const script = (name, more = '') => `[program:${name}]\ncommand=sh ${name}.sh\n${more}\n`;
const { call, daemon, status, until } = await serve({
  env: { TZ: 'NPT-5:45' },
  files: {
    'cache.sh':
      'test -e mended || { echo FATAL CONFIG FILE ERROR >&2; exit 1; }\necho Ready to accept connections\nexec sleep 600',
    'dated.sh': 'echo "$(date "+%F %T") run $$"\necho more of $$\nexec sleep 600',
    'noisy.sh': `${TRACEBACK}\nexec sleep 600`,
    'once.sh': `test -e crashed && exec sleep 600\ntouch crashed\nsleep 0.3\n${TRACEBACK}\nsleep 0.1\nexit 1`,
    'loop.sh': 'sleep 0.1',
  },
  programs: [
    script('cache', 'startretries=0'),
    ...['dated', 'noisy', 'once', 'loop'].map((name) => script(name, 'startsecs=0\nautorestart=true')),
    '[program:hog]\ncommand=sleep 600\nstartsecs=0\n',
  ].join(''),
});
const diagnose = async (name) => (await call('diagnose_process', { name })).data;
const outputOf = ({ evidence }) => evidence.filter((line) => !line.startsWith('supervisord:'));

it('keeps apart two programs that cannot be spawned for different reasons', async ({ serveConfig }) => {
  const { call: callOther } = await serveConfig({
    programs: ['/no/such/folder', '/dev/null']
      .map((folder, index) => `[program:p${index}]\ncommand=true\ndirectory=${folder}\nstartretries=0\n`)
      .join(''),
  });
  await expect
    .poll(async () => (await callOther('list_processes', { state: 'FATAL' })).data.total_count)
    .toBe(2);
  expect((await callOther('diagnose_process')).data.diagnoses).toHaveLength(2);
});

it('gives one block to programs that miss the same server, and another to one that misses another', async ({
  serveConfig,
}) => {
  const failing = ([name, port]) =>
    `[program:${name}]\ncommand=sh -c "echo ${name} $$ cannot reach 127.0.0.1:${port} && exit 1"\nstartretries=0\nstartsecs=20\n`;
  const other = await serveConfig({
    programs: Object.entries({ billing: 6379, mailer: 6379, reports: 5432 }).map(failing).join(''),
  });
  await other.call('wait_for_process', { name: 'all', state: 'FATAL' });
  const { diagnoses } = (await other.call('diagnose_process')).data;
  expect(Object.fromEntries(diagnoses.map(({ name, alike }) => [name, alike ?? []]))).toEqual({
    billing: ['mailer'],
    reports: [],
  });
});

it("shows the top of Node's trace, not its outermost frames", async ({ serveConfig }) => {
  const other = await serveConfig({
    files: { 'mailer.cjs': 'function receiptFor(order) {\n  return order.total;\n}\nreceiptFor();\n' },
    programs: `[program:mailer]\ncommand=${process.execPath} mailer.cjs\nautostart=false\nstartretries=0\nstartsecs=30`,
  });
  const top = [/TypeError: Cannot read/, /at receiptFor/].map((line) => expect.stringMatching(line));
  const [row] = (await other.call('start_process', { name: 'mailer' })).data.results;
  expect(row.last_output.slice(0, 2)).toEqual(top);
  const output = outputOf((await other.call('diagnose_process', { name: 'mailer' })).data);
  expect([...output.slice(0, 2), output.at(-1)]).toEqual([...top, `stderr: Node.js ${process.version}`]);
});

it('takes a loop that exits cleanly for no incident', async () => {
  await until('cache', 'FATAL');
  await expect.poll(() => diagnose('once')).toMatchObject({ state: 'RUNNING', restarts: 1 });
  await expect
    .poll(() => diagnose('loop'))
    .toMatchObject({ flapping: false, verdict: expect.stringContaining('exiting cleanly') });
  expect((await diagnose()).diagnoses.map(({ name }) => name)).toEqual(['cache']);
});

it("names the streams, and marks an earlier run's output", async () => {
  fs.writeFileSync(`${daemon.folder}/mended`, '');
  await call('start_process', { name: 'cache' });
  expect(outputOf(await diagnose('cache'))).toEqual([
    'stderr (earlier run): FATAL CONFIG FILE ERROR',
    'stdout: Ready to accept connections',
  ]);

  const remote = openServer(server, { ...daemon.env, SUPERVISORD_API_ONLY: 'true' });
  onTestFinished(remote.close);
  expect(outputOf((await remote.call('diagnose_process', { name: 'cache' })).data)).toContain(
    'stderr (perhaps an earlier run): FATAL CONFIG FILE ERROR',
  );
});

it("tells the runs in one log apart by their times, in the daemon's zone", async () => {
  await expect.poll(async () => (await status('dated')).uptime_seconds).toBeGreaterThan(1);
  const old = (await status('dated')).pid;
  const [{ pid }] = (await call('restart_process', { name: 'dated' })).data.results;
  await expect
    .poll(async () => outputOf(await diagnose('dated')))
    .toEqual([
      `stdout (perhaps an earlier run): more of ${old}`,
      expect.stringMatching(new RegExp(`^stdout: .* run ${pid}$`)),
      `stdout: more of ${pid}`,
    ]);
});

it('has a traceback in the verdict, also that of a crash which autorestart has mended', async () => {
  expect((await diagnose('noisy')).verdict).toContain('it logged a traceback: "KeyError: 7"');
  await expect
    .poll(async () => (await diagnose('once')).verdict)
    .toMatch(/status 1, unexpectedly.*an earlier run logged a traceback: "KeyError: 7"/);
});

it('has a kill in the verdict, and memory after the second, but sees no incident in two', async () => {
  const kill = async () => {
    const { pid } = await status('hog');
    process.kill(pid, 'SIGKILL');
    await expect.poll(() => status('hog')).toSatisfy((now) => now.state === 'RUNNING' && now.pid !== pid);
    return diagnose('hog');
  };
  expect((await kill()).verdict).toMatch(/ended by SIGKILL, unexpectedly, \d+ s ago/);
  expect(await kill()).toMatchObject({
    flapping: false,
    verdict: expect.stringMatching(/killed 2 times.*memory/),
  });
  expect(await call('diagnose_process')).toMatchObject({
    message: expect.stringMatching(/^No process is failing.*came up again: .*hog/),
    data: { diagnoses: [] },
  });
});
