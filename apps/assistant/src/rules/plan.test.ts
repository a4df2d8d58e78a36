import fc from 'fast-check';
import { expect, it } from 'vitest';
import { GONE_MS, plan, UNSEEN_MS } from './plan.js';
import { Rule } from './rule.js';

const item = (id, more = {}) => ({ id, server: 's', kind: 'down', subject: id, ...more });
const rule = (more = {}) => Rule.parse({ name: 'r', when: { kind: 'down' }, call: { tool: 't' }, ...more });
const seen = (items, at = 0, isComplete = true) => [
  { server: 's', items, at, isCompleteFor: () => isComplete },
];
const EMPTY = { causes: [], effects: [], recent: [], awaited: [] };
const idsOf = ({ firings }) => firings.map(({ item }) => item.id);

/** Plays the sightings one after another, and keeps the ledger as the database would. */
function play(rules, steps) {
  const ledger = structuredClone(EMPTY);
  const fired = [];
  let now = 0;
  for (const { after, ids, isComplete } of steps) {
    now += after;
    const { firings, changed, ended } = plan(
      rules,
      seen(
        ids.map((id) => item(id)),
        now,
        isComplete,
      ),
      ledger,
      now,
    );
    ledger.causes = ledger.causes
      .filter((cause) => !ended.includes(cause))
      .map((cause) => changed.find(({ item_id }) => item_id === cause.item_id) ?? cause);
    for (const { rule, item } of firings) {
      ledger.causes.push({
        rule: rule.name,
        server: 's',
        item_id: item.id,
        seen_at: new Date(now).toISOString(),
        gone_at: null,
      });
      ledger.recent.push({ rule: rule.name, created_at: new Date(now).toISOString() });
      fired.push({ id: item.id, at: now });
    }
  }
  return fired;
}

const Steps = fc.array(
  fc.record({
    after: fc.integer({ min: 1, max: 20_000 }),
    ids: fc.subarray(['a', 'b', 'c']),
    isComplete: fc.boolean(),
  }),
  { maxLength: 40, size: 'max' },
);

it('fires when an item appears, and again only after it was surely gone for a while', () => {
  fc.assert(
    fc.property(Steps, (steps) => {
      const expected = [];
      let [now, absences] = [0, undefined];
      for (const { after, ids, isComplete } of steps) {
        now += after;
        if (!ids.includes('a')) absences?.push(...(isComplete ? [now] : []));
        else {
          if (!absences || absences.at(-1) - absences[0] >= GONE_MS) expected.push(now);
          absences = [];
        }
      }
      const fired = play([rule({ limit: '999/minute' })], steps);
      expect(fired.filter(({ id }) => id === 'a').map(({ at }) => at)).toEqual(expected);
    }),
    { seed: 1 },
  );
});

it('never passes its limit in any period', () => {
  fc.assert(
    fc.property(Steps, (steps) => {
      const times = play([rule({ limit: '2/minute' })], steps).map(({ at }) => at);
      for (const [index, at] of times.slice(2).entries())
        expect(at - times[index]).toBeGreaterThanOrEqual(60_000);
    }),
    { seed: 1 },
  );
});

it('catches up on what the limit held up', () => {
  const steps = [1, 1000, 60_000].map((after) => ({ after, ids: ['a', 'b'], isComplete: true }));
  expect(play([rule({ limit: '1/minute' })], steps)).toEqual([
    { id: 'a', at: 1 },
    { id: 'b', at: 61_001 },
  ]);
});

it('goes by kind, subject and server, and takes no old sighting', () => {
  const items = [item('web1'), item('db'), item('web2', { kind: 'other' })];
  const rules = [rule({ when: { kind: 'down', subject: 'web*' } })];
  expect(idsOf(plan(rules, seen(items), EMPTY, 0))).toEqual(['web1']);
  expect(idsOf(plan(rules, seen(items), EMPTY, GONE_MS))).toEqual([]);
  expect(idsOf(plan([rule({ when: { kind: 'down', server: 'x' } })], seen(items), EMPTY, 0))).toEqual([]);
});

it("holds back a rule's own results and their children, and hands the chain on to other rules", () => {
  const ledger = { ...EMPTY, effects: [{ server: 's', subject: 'made', rule: 'r' }] };
  const items = [item('made'), item('child', { root: 'made' }), item('new')];
  const { firings } = plan([rule(), rule({ name: 'q' })], seen(items), ledger, 0);
  expect(firings.map(({ rule, isHeldBack, chain }) => [rule.name, isHeldBack, chain.join()])).toEqual([
    ['r', true, 'r'],
    ['r', true, 'r'],
    ['r', false, 'r'],
    ['q', false, 'r,q'],
    ['q', false, 'r,q'],
    ['q', false, 'q'],
  ]);
});

it('waits while it is unknown what a call has made, but not for the retry of another rule', () => {
  const withCall = (isRunning) =>
    plan(
      [rule(), rule({ name: 'q' })],
      seen([item('a')]),
      { ...EMPTY, awaited: [{ server: 's', chain: ['r'], isRunning }] },
      0,
    );
  expect([...withCall(true).waiting.keys()]).toEqual(['r', 'q']);
  expect([...withCall(false).waiting.keys()]).toEqual(['r']);
});

const time = (ms) => new Date(ms).toISOString();
const causeOf = (item_id, more = {}) => ({
  rule: 'r',
  server: 's',
  item_id,
  seen_at: time(0),
  gone_at: null,
  ...more,
});

it('ends a cause whose item began again while nobody looked', () => {
  const later = 10 * UNSEEN_MS;
  const items = [
    item('again', { since: time(later) }),
    item('still', { since: time(0) }),
    item('undated', { since: null }),
  ];
  const ledger = { ...EMPTY, causes: items.map(({ id }) => causeOf(id)) };
  expect(plan([], seen(items, later), ledger, later).ended).toMatchObject([{ item_id: 'again' }]);
  expect(plan([], seen(items, 1000), ledger, 1000).ended).toEqual([]);
});

it('ends the causes of the hosts that answer', () => {
  const causes = ['here', 'away'].map((host) => causeOf(host, { host, gone_at: time(0) }));
  const sighting = { server: 's', items: [], at: GONE_MS, isCompleteFor: (host) => host !== 'away' };
  expect(plan([], [sighting], { ...EMPTY, causes }, GONE_MS).ended).toMatchObject([{ host: 'here' }]);
});
