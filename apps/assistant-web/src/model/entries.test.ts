import fc from 'fast-check';
import { expect, test } from 'vitest';
import { badgeOf, entriesOf, linkOf, withChanges } from './entries.js';

test('however changes are split into frames, the thread comes out the same', () => {
  const steps = fc.array(
    fc.record({
      id: fc.constantFrom(...'abc'),
      text: fc.string(),
      isWhole: fc.boolean(),
      endsFrame: fc.boolean(),
    }),
  );
  const property = fc.property(steps, (all) => {
    const wanted = new Map();
    let thread = { items: [], turn: 'running' };
    const changes = [];
    for (const { id, text, isWhole, endsFrame } of all) {
      const appends = wanted.has(id) && !isWhole;
      wanted.set(id, { id, type: 'assistant', text: appends ? wanted.get(id).text + text : text });
      changes.push(appends ? { id, append: text } : wanted.get(id));
      if (endsFrame) thread = withChanges(thread, { changes: changes.splice(0), turn: 'running' });
    }
    expect(withChanges(thread, { changes })).toEqual({ items: [...wanted.values()] });
  });
  fc.assert(property, { seed: 1 });
});

test('calls that were asked about together share a card, and show only once they may be made', () => {
  const asked = (id, approval_id, state) => ({
    id,
    type: 'tool',
    call: {},
    approval: { approval_id, state },
  });
  const entries = entriesOf([
    asked('a', 'yes', 'approved'),
    { id: 'free', type: 'tool' },
    asked('b', 'yes', 'approved'),
    { ...asked('c', 'late', 'lapsed'), stopped: true },
  ]);
  expect(entries.map(({ id, actions }) => (actions ? [id, actions.length] : id))).toEqual([
    ['yes', 2],
    'a',
    'free',
    'b',
    ['late', 1],
    'c stopped',
  ]);
});

test('only a call that is known to have gone well is green', () => {
  const outcomes = ['ok', 'warning', 'error', 'declined', 'not_made', 'unknown', undefined];
  const calls = outcomes.flatMap((outcome) =>
    [undefined, [{}]].map((follows) => ({ status: 'completed', outcome, follows })),
  );
  expect(calls.filter((call) => badgeOf(call).tone === 'good')).toEqual([
    { status: 'completed', outcome: 'ok' },
  ]);
  expect(badgeOf({ status: 'in_progress', outcome: 'unknown' }).word).toBe('outcome unknown');
});

test.each([
  [{ follows: [{ kind: 'agent', id: 'a b' }] }, '#/agents/a%20b'],
  [{ follows: [{ kind: 'merge', id: 'job_1' }] }, '#/sessions'],
  [{ tool_name: 'start_agent_session', result: 'Session ses_1a answered.' }, '#/sessions/ses_1a'],
  [{ server: 'coder-fleet-mcp', arguments: { agent_name: 'fix' } }, '#/agents/fix'],
  [{ server: 'supervisord-mcp', arguments: { name: 'web', host: 'b' } }, '#/processes/web?host=b'],
  [{ server: 'supervisord-mcp', arguments: { name: 'w*' } }, '#/processes'],
  [{ server: 'todo-mcp', arguments: { id: 3 } }, '#/todos?id=3'],
  [{ server: 'todo-mcp', tool_name: 'delete_todo', arguments: { id: 3 } }, undefined],
])('the card of %j links to %s', (call, href) => {
  expect(linkOf({ tool_name: 'tool', arguments: {}, ...call })?.href).toBe(href);
});
