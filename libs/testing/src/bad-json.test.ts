import { readJson } from '@quarterdeck/base';
import fc from 'fast-check';
import { http, HttpResponse } from 'msw';
import { expect, it, onTestFinished } from 'vitest';
import { around, badJson, sendBody } from './bad-json.js';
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

it('sends a body as it is', async () => {
  const server = await serveHandlers(
    http.post('*', async ({ request }) => new HttpResponse(await request.text(), { status: 400 })),
  );
  onTestFinished(server.close);
  expect(await sendBody(server.url, '{,')).toEqual({ status: 400, text: '{,' });
});
