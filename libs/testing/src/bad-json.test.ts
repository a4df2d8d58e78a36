import { readJson } from '@quarterdeck/base';
import fc from 'fast-check';
import { http, HttpResponse } from 'msw';
import { expect, it, onTestFinished } from 'vitest';
import { around, badJson, firstBadReply } from './bad-json.js';
import { serveHandlers } from './loopback.js';

it.each([
  ['veryDeep', (text) => expect(() => readJson(text, 'It')).toThrow('200 levels')],
  ['deep', (text) => expect(() => readJson(text, 'It', 101)).toThrow('101 levels')],
  ['deepInString', (text) => expect(() => readJson(readJson(text, 'It').a, 'It')).toThrow('200 levels')],
  ['huge', (text) => expect(text.length).toBeGreaterThan(4 << 20)],
  ['wide', (text) => expect(readJson(text, 'It').a).toHaveLength(50_000)],
  ['malformed', (text) => expect(() => readJson(text, 'It')).toThrow('not JSON')],
])('%s is as bad as its name says', (kind, check) => {
  for (const bad of fc.sample(badJson[kind], { seed: 1, numRuns: 8 })) check(around(bad, (a) => ({ a })));
});

it.each([
  ['a short refusal', 400, 'No.', undefined],
  ['a success', 200, 'Stored.', expect.stringContaining('200 Stored.')],
  ['a failure', 500, 'Oops.', expect.stringContaining('500 Oops.')],
  ['an echo', 422, 'x'.repeat(20_000), expect.stringContaining('422 xxx')],
])('judges %s', async (_, status, text, verdict) => {
  const server = await serveHandlers(
    http.post('*', ({ request }) => request.text().then(() => new HttpResponse(text, { status }))),
  );
  onTestFinished(server.close);
  expect(
    await firstBadReply({ method: 'POST', url: server.url, body: { a: 1 } }, { seed: 1, headers: {} }),
  ).toEqual(verdict);
});
