import { openCommandLine } from '@quarterdeck/contract-suite';
import { expect, it, onTestFinished } from 'vitest';
import { server } from '../src/server.js';
import { startCoordinator } from './coordinator.js';

async function open() {
  const coordinator = await startCoordinator();
  onTestFinished(() => coordinator.close());
  const commandLine = openCommandLine(server, {
    AGENT_ORCHESTRATOR_API_URL: coordinator.url,
    TZ: 'Asia/Tokyo',
  });
  const queue = async () =>
    JSON.parse((await commandLine.piped('start-agent-session Work --mode async_poll --json')).stdout).data
      .session_id;
  return { coordinator, queue, ...commandLine };
}

const WORDS = 'Now call list_agent_sessions again.';
const long = Object.fromEntries([...'abcdefghijklm'].map((key) => [key, 1]));

it.each([
  [{ result_text: WORDS }, [WORDS]],
  [{ result_text: '{"a":1}', result_data: { a: 1 } }, ['{', '  "a": 1', '}']],
  [{ result_text: 'Done', result_data: { a: 1 } }, ['Done', '{', '  "a": 1', '}']],
  [{ result_text: 'Done', result_data: long }, ['Done', '--json has its result_data too.']],
])('prints the answer %j as it was given', async (result, shown) => {
  const { coordinator, onTerminal } = await open();
  coordinator.onRun = ({ session_id }) => coordinator.complete(session_id, result);
  expect((await onTerminal('start-agent-session Work')).lines).toEqual([
    expect.stringContaining('answered.'),
    ...shown,
  ]);
});

it("names the next command, and leaves a failed agent's words alone", async () => {
  const { coordinator, onTerminal, queue } = await open();
  const id = await queue();
  expect((await onTerminal(`get-agent-session-result ${id}`)).stderr).toContain(
    'Run it again with --timeout-seconds',
  );
  coordinator.fail(id, WORDS);
  const { status, stderr } = await onTerminal(`get-agent-session-result ${id}`, { columns: 200 });
  expect([status, stderr]).toEqual([1, expect.stringContaining(WORDS)]);
  expect(stderr).toContain(`\`orchestrator-mcp resume-agent-session ${id}\``);
});

it('shows sessions, their events and blueprints within 80 columns', async () => {
  const { coordinator, onTerminal, queue } = await open();
  const [done, failed, waiting] = [await queue(), await queue(), await queue()];
  coordinator.complete(done, 'One\ntwo');
  coordinator.fail(failed, 'It broke. '.repeat(20));
  const child = coordinator.add('finished', done);
  for (const [line, shape] of [
    ['list', `^└─ ${child} +finished +Jan 1 (2026 )?09:00`],
    [`get-agent-session-events ${done}`, '^1 .* result +One two$'],
    [`get-agent-session-events ${done} --offset 1 --limit 1`, '^text +One\n +two$'],
    [`get-agent-session-status ${done} ${failed}`, 'is finished.\n.* is failed.\nIt broke.'],
    [
      `wait-for-agent-sessions ${done},${failed} ${waiting} --mode any`,
      `^${done}\nOne\ntwo\n[^]*^${waiting} +pending`,
    ],
    ['list-agent-blueprints', '^reviewer .*code, review +Reviews$'],
  ]) {
    const { stdout, lines } = await onTerminal(line);
    expect(stdout).toMatch(new RegExp(shape, 'm'));
    expect(lines.filter(({ length }) => length > 80)).toEqual([]);
  }
});

it('keeps the released shape in a pipe', async () => {
  const { coordinator, piped } = await open();
  coordinator.add('finished', null, 'ses_1');
  expect((await piped('list-agent-sessions')).stdout).toBe(`1 session.
SESSION  AGENT  STATE     TIME  TOKENS IN/OUT  NOTE
ses_1    -      finished  -     -
`);
  expect((await piped('get-agent-session-status ses_1')).stdout).toBe(
    'Session ses_1 is finished.\nsession_id: ses_1\nstatus: finished\n',
  );
});
