import { openCommandLine } from '@quarterdeck/contract-suite';
import { startSupervisord } from '@quarterdeck/testing';
import { afterAll, expect, it } from 'vitest';
import { server } from '../src/server.js';
import { processesView } from '../src/views.js';

const daemon = await startSupervisord({
  programs: `[program:api]\ncommand=sleep 600\nstartsecs=0
[program:nginx]\ncommand=sleep 600\nstartsecs=0
[program:job]\ncommand=sh -c "sleep 0.2 && exit 3"\nstartsecs=0\nautorestart=false
[program:mail]\ncommand=sh -c "echo reading >&2 && echo no database >&2 && exit 4"\nstartretries=0\nautostart=false`,
});
afterAll(daemon.stop);
const { onTerminal, piped } = openCommandLine(server, daemon.env);
const untilJobHasExited = () =>
  expect.poll(async () => (await piped('status job')).stdout).toContain('EXITED');

it('lists every process for `status` and `list`, and shows a failed exit in red', async () => {
  await untilJobHasExited();
  for (const verb of ['status', 'list']) {
    expect((await onTerminal(verb)).lines.slice(1, 4)).toEqual([
      expect.stringMatching(/^NAME +STATE +PID +UPTIME +DETAIL$/),
      expect.stringMatching(/^job +EXITED +- +- +Exit status 3$/),
      expect.stringMatching(/^api +RUNNING +\d+ +\d[\dm]*s +-$/),
    ]);
  }
  const { stdout } = await onTerminal('status job api', { colour: true });
  for (const painted of ['[31mEXITED', '[31mExit status 3', '[32mRUNNING']) expect(stdout).toContain(painted);
});

it('gives a flapping process an alarming colour, and a clean exit none', () => {
  const processes = [
    { name: 'a', state: 'RUNNING', flapping: true },
    { name: 'b', state: 'EXITED', detail: 'Exit status 0' },
  ];
  const states = processesView({ processes })[0].table.find(({ heading }) => heading === 'state');
  expect(states.cells.map(({ style }) => style)).toEqual(['red', undefined]);
});

it('acts on several names, a line each', async () => {
  expect(await onTerminal('restart api nginx')).toMatchObject({
    status: 0,
    lines: [expect.stringContaining("'api' restarted"), expect.stringContaining("'nginx' restarted")],
  });
  const { status, stdout } = await piped('start nope api --json');
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    {
      success: false,
      data: {
        results: [
          { name: 'nope', success: false },
          { name: 'api', state: 'RUNNING' },
        ],
      },
    },
  ]);
});

it("shows a failed start's output and the command to run, and a rolling restart halts there", async () => {
  const { status, stdout, stderr } = await onTerminal('restart mail api --rolling', { columns: 200 });
  expect([status, stdout]).toEqual([1, expect.stringContaining('  reading\n  no database\n')]);
  expect(stderr).toContain('Next: Run `supervisord-mcp diagnose-process mail`');
  expect(stderr).toContain('"api" was left alone');
});

it.each([
  ['diagnose', '`supervisord-mcp start-process job`'],
  ['diagnose job', 'exit status 3'],
  ['info', 'identification  supervisor'],
  ['wait job', 'Exit status 3'],
  ['apply', 'Nothing was applied.'],
])('shows `%s` within 80 columns', async (line, text) => {
  await untilJobHasExited();
  const { lines } = await onTerminal(line);
  expect(lines.join('\n').replace(/(?<=\S)\n */g, ' ')).toContain(text);
  expect(lines.filter(({ length }) => length > 80)).toEqual([]);
});

it('does not take an empty group, as from an unset variable, for all groups', async () => {
  const { status, stderr } = await piped('apply --groups=');
  expect([status, stderr]).toEqual([2, expect.stringContaining('groups.0')]);
});

it('keeps the released shape in a pipe', async () => {
  await untilJobHasExited();
  expect((await piped('list-processes --name job')).stdout).toBe(`Found 1 process: 1 EXITED.
processes:
name  state   pid  detail
job   EXITED  -    Exit status 3
total_count: 1
`);
  expect((await piped('stop job')).stdout).toBe(`Process 'job' was not running (EXITED); nothing changed.
results:
name  success  status  message                                                   state   pid
job   true     ok      Process 'job' was not running (EXITED); nothing changed.  EXITED  -
total_count: 1
`);
});
