import { untilAborted } from '@quarterdeck/base';
import { temporaryFolder } from '@quarterdeck/testing';
import { describe, expect, test, vi } from 'vitest';
import { acpTurn } from '../../../test/acp-turn.js';

const ask = (call: object): string => `ask ${JSON.stringify(call)}`;
const edit = (file: string): object => ({ kind: 'edit', title: 'Edit', locations: [{ path: file }] });

test('answers for one time only, and names each denial once', async () => {
  const { text, denied, events } = await acpTurn(
    [
      ask(edit('a')),
      ask(edit('../b')),
      ask({ ...edit('../b'), options: ['allow_once', 'reject_always'] }),
      ask({ ...edit('a'), options: ['allow_always', 'reject_once'] }),
      ask({ kind: 'execute', rawInput: { command: 'deploy --token hunter2' } }),
    ].join('\n'),
  );
  expect(text.split(/\s+/)).toEqual(['allow_once', 'reject_once', 'cancelled', 'reject_once', 'reject_once']);
  expect(denied).toEqual([
    'edit ../b: outside the project folder',
    'Edit: the agent offered no way to allow it only once',
    'run `deploy --token [redacted]`: not in permissions.commands',
  ]);
  expect(events.filter((event) => event.event_type === 'permission_denied')).toHaveLength(4);
});

test('a request is read together with what the agent said of the call before', async () => {
  const call = { sessionUpdate: 'tool_call', toolCallId: 'call', status: 'pending', ...edit('a') };
  const { text } = await acpTurn(`update ${JSON.stringify(call)}\n${ask({ toolCallId: 'call' })}`);
  expect(text).toBe('allow_once');
});

test('the list of denials is bounded, and says so', async () => {
  const { denied } = await acpTurn(Array.from({ length: 60 }, (_, at) => ask(edit(`/${at}`))).join('\n'));
  expect([denied?.length, denied?.at(-1)]).toEqual([51, "and more: see the session's events"]);
});

const run = (command: string): object => ({ kind: 'execute', rawInput: { command } });
const blueprint = { permissions: { commands: ['npm test *'] } };
const toldIn = ({ events }): string[] =>
  events
    .filter(({ role }) => role === 'user')
    .slice(1)
    .map(({ content }) => content[0].text);
const answering = (status: string, answer: string | null = null) =>
  vi.fn(() => Promise.resolve({ status, answer }));

test('an agent that ends its turn at a denial is told why and what is allowed, and goes on', async () => {
  const turn = await acpTurn(`${ask(run('rm -r build'))}\nstop cancelled`, { blueprint });
  expect(turn.error).toBeUndefined();
  expect(toldIn(turn)).toEqual([
    expect.stringMatching(/run `rm -r build`: not in permissions.commands.*`npm test \*`/s),
  ]);
  expect(turn.usage.input_tokens).toBe(20);
});

test('a request without its fields is denied, not refused', async () => {
  const request = { jsonrpc: '2.0', id: 'x', method: 'session/request_permission', params: { options: 3 } };
  const { denied } = await acpTurn(`raw ${JSON.stringify(request)}\nsleep 0.1`);
  expect(denied).toEqual(['a tool: no permission covers this tool']);
});

describe('with `ask`', () => {
  test("a tool's arguments are shown whole, or it is denied", async () => {
    const asked = answering('allowed');
    const use = (length: number): string =>
      ask({ title: 'Query', rawInput: { sql: `${'x'.repeat(length)} drop` } });
    const { denied } = await acpTurn([use(5000), use(15_000)].join('\n'), { ask: asked });
    expect(asked.mock.calls.map(([{ summary }]) => summary.slice(-8))).toEqual(['x drop"}']);
    expect(denied).toEqual([expect.stringContaining('too long to show')]);
  });

  test('only what the policy does not settle goes to a person', async () => {
    const asked = answering('allowed');
    const { text, denied } = await acpTurn(
      [run('npm test'), edit('a'), run('deploy --token hunter2')].map(ask).join('\n'),
      {
        blueprint: { permissions: { ...blueprint.permissions, edit: false } },
        ask: asked,
      },
    );
    expect(text.split(/\s+/)).toEqual(['allow_once', 'reject_once', 'allow_once']);
    expect(denied).toEqual(['edit a: permissions.edit is false']);
    expect(asked.mock.calls).toMatchObject([
      [{ kind: 'permission', summary: 'Run: deploy --token [redacted]' }, {}],
    ]);
  });

  test('a request shows all that would run, and its subject is the same only for the same action', async () => {
    const asked = answering('allowed');
    const calls = [
      run('a --token $(b)'),
      edit('/etc/hosts'),
      { title: 'Fetch', rawInput: { url: 'u' } },
      run('a --token $(b)'),
    ];
    await acpTurn(calls.map(ask).join('\n'), { ask: asked });
    const requests = asked.mock.calls.map(([request]) => request);
    expect(requests.map(({ summary }) => summary).slice(0, 3)).toEqual([
      'Run: a --token $(b)',
      'Edit /etc/hosts',
      'Use Fetch with {"url":"u"}',
    ]);
    const subjects = requests.map(({ subject }) => subject);
    expect(subjects.map((subject) => subjects.indexOf(subject))).toEqual([0, 1, 2, 0]);
  });

  test.each([
    [
      answering('denied', 'Use the staging server'),
      'the request was denied',
      [expect.stringContaining('Use the staging server')],
    ],
    [answering('expired'), 'nobody answered', []],
  ])("a denial names its cause, and a person's note reaches the agent (%#)", async (asked, cause, told) => {
    const turn = await acpTurn(ask(run('deploy')), { ask: asked });
    expect([turn.denied, toldIn(turn)]).toEqual([[expect.stringContaining(cause)], told]);
  });

  test('an ancestor may grant only what its own policy allows', async () => {
    const [cwd, asked] = [temporaryFolder(), answering('allowed')];
    const ancestor = (session_id: string, commands: string[], folder: string | null) => ({
      session_id,
      permissions: { commands },
      folder,
      servers: [],
    });
    const ancestors = [
      ancestor('has', ['deploy'], cwd),
      ancestor('lacks', [], cwd),
      ancestor('elsewhere', ['deploy'], temporaryFolder()),
      ancestor('remote', ['deploy'], null),
    ];
    await acpTurn(ask(run('deploy')), { cwd, ask: asked, run: { ancestors } });
    expect(asked.mock.calls[0][0].grantable_by).toEqual(['has']);
  });

  test('a request that outlives its turn is withdrawn', async () => {
    const params = { toolCall: run('deploy'), options: [{ optionId: 'allow' }] };
    const asked = vi.fn((_, signal) =>
      untilAborted(signal).then(() => ({ status: 'cancelled', answer: null })),
    );
    const request = JSON.stringify({ id: 'x', method: 'session/request_permission', params });
    const { error } = await acpTurn(`raw ${request}\nsleep 0.2`, { ask: asked });
    expect([error, asked.mock.calls[0][1].aborted]).toEqual([undefined, true]);
  });
});

test.each([
  [{ edit: false }, edit('a'), 'edit a: permissions.edit is false'],
  [undefined, edit('.mcp.json'), '.mcp.json can make programs run'],
  [blueprint.permissions, run('rm a'), 'run `rm a`'],
  [blueprint.permissions, run('npm test'), undefined],
  [undefined, edit('a'), undefined],
])('under %j, doing %j unasked gets the warning %j', async (permissions, call, warning) => {
  const update = { sessionUpdate: 'tool_call', toolCallId: '1', status: 'completed', ...call };
  const { warnings } = await acpTurn(`update ${JSON.stringify(update)}`, { blueprint: { permissions } });
  expect(warnings).toEqual(warning && [expect.stringContaining(warning)]);
});
