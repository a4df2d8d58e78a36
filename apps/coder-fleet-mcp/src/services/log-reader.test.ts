import { Redactor } from '@quarterdeck/base';
import { CoderError } from '@quarterdeck/coder-client/rules';
import { jsonBytes } from '@quarterdeck/mcp-core';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { recordWith, signal } from '../../test/fakes.js';
import { fitEntries, LogReader } from './log-reader.js';

const entries = [5, 4, 3, 2, 1].map((id) => ({ id, content: 'text' }));
const read = (request, record = recordWith({}, { readLog: async () => ({ entries, isComplete: true }) })) =>
  new LogReader({}, new Redactor()).read(
    record,
    { source: 'conversation', page: 1, pageSize: 2, offset: 0, ...request },
    signal,
  );

test('pages from the newest entry', async () => {
  expect(await read({ page: 2 })).toMatchObject({
    entries: [{ id: 3 }, { id: 2 }],
    total: 5,
    hasOlder: true,
  });
  expect(await read({ page: 3 })).toMatchObject({ entries: [{ id: 1 }], hasOlder: false });
  expect((await read({ entryId: 2, offset: 1 })).entries).toEqual([{ id: 2, content: 'ext' }]);
});

test.each([
  [{ entryId: 9 }, 'not_found'],
  [{ offset: 1 }, 'invalid_input'],
  [{ cursor: 'made up' }, 'invalid_input'],
  [{ cursor: 'any', page: 2 }, 'invalid_input'],
])('refuses %j', async (request, code) => {
  await expect(read(request)).rejects.toMatchObject({ code });
});

test('a task that is not built yet is a conflict, not an empty log', async () => {
  const readLog = () => Promise.reject(new CoderError(400, 'invalid_input', 'No app.', { hint: '' }));
  await expect(
    read({}, recordWith({ status: 'starting' }, { runsOnServer: false, readLog })),
  ).rejects.toMatchObject({ code: 'conflict', retryable: true });
});

test('any page fits a reply, and every cut is marked', () => {
  const content = fc
    .tuple(fc.constantFrom('a', '🙂', '"\n'), fc.nat(20_000))
    .map(([unit, times]) => unit.repeat(times));
  const property = fc.property(fc.array(content, { maxLength: 100, size: 'max' }), (texts) => {
    const fitted = fitEntries(
      texts.map((content, id) => ({ id, type: 'output', time: new Date(0).toISOString(), content })),
      0,
    );
    expect(jsonBytes(fitted)).toBeLessThan(34_000);
    expect(
      fitted.every(
        (entry, id) => entry.content + texts[id].slice(entry.next_offset ?? Infinity) === texts[id],
      ),
    ).toBe(true);
  });
  fc.assert(property, { seed: 1, numRuns: 20 });
});

test('following gives every entry once and in order, however the log grows', async () => {
  const property = fc.asyncProperty(
    fc.array(fc.nat(5)),
    fc.integer({ min: 1, max: 4 }),
    async (bursts, pageSize) => {
      const log = [];
      const record = recordWith(
        {},
        { readLog: async () => ({ entries: log.toReversed(), isComplete: true }) },
      );
      let page = await read({}, record);
      const seen = [];
      for (let round = 0; round < bursts.length || page.hasNewer; round++) {
        for (let added = 0; added < (bursts[round] ?? 0); added++)
          log.push({ id: log.length, content: 'text' });
        page = await read({ cursor: page.cursor, pageSize }, record);
        seen.push(...page.entries.toReversed());
      }
      expect(seen).toEqual(log);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 100 });
});

test('an entry that has grown comes again, and another log comes from its start', async () => {
  const logOf = (id, ...entries) =>
    recordWith({}, { id, readLog: async () => ({ entries, isComplete: true }) });
  const { cursor } = await read({}, logOf('a', { id: 1, content: 'Work' }));
  expect((await read({ cursor }, logOf('a', { id: 1, content: 'Working' }))).entries).toHaveLength(1);
  for (const record of [logOf('b', { id: 1, content: 'Work' }), logOf('a', { id: 0, content: 'Again' })])
    expect(await read({ cursor }, record)).toMatchObject({ entries: [{}], isAnotherLog: true });
});
