import { LOCAL_USER } from '@quarterdeck/auth';
import { openServer } from '@quarterdeck/contract-suite';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { sampleServer, TOKEN } from '../../test/sample-server.js';
import { ATTENTION_URI, type AttentionItem, byUrgency } from './attention.js';
import { manifestOf } from './manifest.js';

const caller = { principal: LOCAL_USER };

function item(id: string, rest: Partial<AttentionItem> = {}): AttentionItem {
  const next = { tool: 'echo', arguments: {} };
  return { id, kind: 'odd', urgency: 'normal', subject: id, summary: 'Odd.', since: null, next, ...rest };
}

function open(items: AttentionItem[], env: Record<string, string> = TOKEN) {
  const attention = { tool: 'echo', kinds: ['odd'], read: async () => ({ items }) };
  const server = openServer({ ...sampleServer, attention }, env);
  onTestFinished(server.close);
  return server;
}

it('gives every item, a thousand at a time, and logs nothing', async () => {
  const items = Array.from({ length: 1001 }, (_, n) => item(String(n), { summary: 'x'.repeat(200) }));
  const { attention, runtime, logs } = open(items);
  const first = await attention();
  expect(first).toMatchObject({ total_count: 1001, next_offset: 1000 });
  const second = JSON.parse((await runtime.resources.read(`${ATTENTION_URI}?offset=1000`, caller)).text);
  expect(second.next_offset).toBeUndefined();
  expect([...first.items, ...second.items]).toEqual(items.sort(byUrgency));
  expect(logs).toEqual([]);
});

it('masks a summary before it makes one short line of it', async () => {
  const summary = `a\n\x1b[2Jb ${'x'.repeat(288)} sample-secret`;
  const { items } = await open([item('a', { summary })]).attention();
  expect(items[0]!.summary).toMatch(/^a b x+ \[redac…$/);
});

it('is offered just when its tool is, and is no tool itself', async () => {
  const { attention, runtime } = open([item('a')], { ...TOKEN, MCP_TOOLS: 'echo' });
  expect((await attention()).total_count).toBe(1);
  await expect(attention({ ...LOCAL_USER, scopes: ['todo:read'] })).rejects.toThrow('no resource');
  await expect(runtime.call('attention', {}, caller)).rejects.toThrow('No tool');
  await expect(open([], { ...TOKEN, MCP_TOOLS: 'wait' }).attention()).rejects.toThrow('no resource');
  expect((await manifestOf(runtime)).attention_kinds).toEqual(['odd']);
});

it('fails, and is not empty, without its settings or with wrong ones', async () => {
  await expect(open([], {}).attention()).rejects.toMatchObject({ code: 'not_configured' });
  const { attention } = open([], { ...TOKEN, QUARTERDECK_DOTENV: '/no/such.env' });
  await expect(attention()).rejects.toMatchObject({ code: 'unavailable' });
});

it('tells subscribers of a new cause, and not of a new figure', async () => {
  const items = [item('a')];
  const { resources } = open(items).runtime;
  const before = await resources.fingerprint(ATTENTION_URI, caller);
  items[0] = item('a', { summary: 'Odd 2 times.' });
  expect(await resources.fingerprint(ATTENTION_URI, caller)).toBe(before);
  items[0] = item('b');
  expect(await resources.fingerprint(ATTENTION_URI, caller)).not.toBe(before);
});

it('sorts by urgency, then by age in any zone, whatever the order before', () => {
  const sorted = [
    item('e', { urgency: 'high' }),
    item('d', { since: '2030-01-01T12:00:00+09:00' }),
    item('c', { since: '2030-01-01T04:00:00Z' }),
    item('a'),
    item('b'),
    item('f', { urgency: 'low', since: '2020-01-01T00:00:00Z' }),
  ];
  fc.assert(
    fc.property(fc.shuffledSubarray(sorted, { minLength: sorted.length }), (items) => {
      expect(items.sort(byUrgency)).toEqual(sorted);
    }),
    { seed: 1 },
  );
});
