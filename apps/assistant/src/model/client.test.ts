import { once } from 'node:events';
import http from 'node:http';
import { Redactor } from '@quarterdeck/base';
import { expect, onTestFinished, test } from 'vitest';
import { CompletionsClient } from './client.js';

test.each([
  ['/v1/', '/v1/chat/completions'],
  ['/v1?api-version=1', '/v1/chat/completions?api-version=1'],
  ['/v1/?team=a/', '/v1/chat/completions?team=a/'],
])('the base address %s is asked at %s', async (base, expected) => {
  const asked = [];
  const server = http.createServer((request, response) => {
    asked.push(request.url);
    response.end('data: [DONE]\n\n');
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = new URL(`http://127.0.0.1:${server.address().port}${base}`);
  const client = new CompletionsClient(url, 'key', {}, new Redactor());
  onTestFinished(() => client.close().finally(() => server.close()));
  await client.stream({}, new AbortController().signal).next();
  expect(asked).toEqual([expected]);
});
