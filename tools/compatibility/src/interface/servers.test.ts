import { serveHandlers } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { expect, onTestFinished, test } from 'vitest';
import { Api } from '../http.js';
import { mcpLosses } from './mcp.js';
import { operationLosses, operationsOf } from './openapi.js';
import { routeLosses } from './routes.js';
import { manifestLosses } from './settings.js';

const withField = { type: 'object', properties: { a: { type: 'string' } } };
const empty = { type: 'object', properties: {} };

test('a server may gain tools, prompts and resources, but lose none', () => {
  const tool = { input: withField, output: withField, hints: { readOnlyHint: true } };
  const small = { tools: { a: tool }, prompts: { p: empty }, resources: [], capabilities: [] };
  const large = {
    tools: { a: tool, b: tool },
    prompts: { p: withField, q: empty },
    resources: ['x://y'],
    capabilities: ['resources'],
  };
  expect(mcpLosses(small, large)).toEqual([]);
  const changed = { input: empty, output: empty, hints: { readOnlyHint: false } };
  expect(mcpLosses(large, { ...small, tools: { a: changed } })).toEqual([
    'tool a: arguments.a is gone',
    'tool a: result.a is gone',
    'tool a: readOnlyHint is false, not true',
    'tool b is gone',
    'prompt p.a is gone',
    'prompt q is gone',
    'resource x://y is gone',
    'capability resources is gone',
  ]);
});

test('a setting keeps its flag, its default and its secrecy', () => {
  const A = { flags: ['-a', '--all'], default: '1', secret: true as const };
  const before = { default_port: 1, listed: ['t'], settings: { A, B: {} } };
  expect(manifestLosses(before, { ...before, listed: ['t', 'u'], settings: { A, B: A, C: {} } })).toEqual([]);
  const now = { default_port: 2, listed: [], settings: { A: { flags: ['--all'], default: '2' } } };
  expect(manifestLosses(before, now)).toEqual([
    'the default port is 2, not 1',
    'from the default list, tool t is gone',
    'setting A: the flag -a is gone',
    'setting A: the default is "2", not "1"',
    'setting A: secret is unset, not true',
    'setting B is gone',
  ]);
});

test('OpenAPI is compared by meaning, whatever its layout', () => {
  const json = (schema) => ({ content: { 'application/json': { schema } } });
  const limit = { name: 'limit', in: 'query', schema: { type: 'integer' } };
  const security = [{ token: [] }];
  const post = { parameters: [limit], requestBody: json(withField), responses: { 200: json(withField) } };
  const before = operationsOf({
    security,
    paths: { '/a/{id}': { post: { ...post, security: [] }, get: {} } },
  });

  const Thing = { $ref: '#/components/schemas/Thing' };
  const rearranged = {
    components: { schemas: { Thing: withField }, parameters: { limit } },
    paths: {
      '/a/{name}': {
        parameters: [{ $ref: '#/components/parameters/limit' }, { name: 'name', in: 'path', required: true }],
        post: { requestBody: json(Thing), responses: { 200: json(Thing), 404: {} } },
        get: { security },
      },
    },
  };
  expect(operationLosses(before, operationsOf(rearranged))).toEqual([]);

  const narrowed = { requestBody: json(empty), responses: { 200: json(empty) } };
  expect(
    operationLosses(before, operationsOf({ security, paths: { '/a/{id}': { post: narrowed } } })),
  ).toEqual([
    'operation GET /a/{} is gone',
    'operation POST /a/{}: parameters.limit is gone',
    'operation POST /a/{}: body.a is gone',
    'operation POST /a/{}: reply 200 application/json.a is gone',
    'operation POST /a/{}: public is unset, not true',
  ]);
});

test('a route is gone if it gets the answer of an unknown one, and not for a missing record', async () => {
  const refuse = (status, detail = '') => HttpResponse.json({ detail, id: crypto.randomUUID() }, { status });
  const server = await serveHandlers(
    http.get('*/runs/:id', () => refuse(404, 'No such run')),
    http.post('*/runs', () => refuse(422)),
    http.delete('*/runs', () => refuse(405)),
    http.all('*', ({ request }) => refuse(404, `No route ${new URL(request.url).pathname}`)),
  );
  onTestFinished(server.close);
  const api = new Api(server.url, 'token');
  expect(await routeLosses(api, ['GET /runs/{}', 'POST /runs', 'GET /runs', 'DELETE /runs'])).toEqual([
    'route GET /runs is gone',
    'route DELETE /runs is gone',
  ]);
  for (const [status, error] of [
    [200, 'answers every path'],
    [401, 'refused the token'],
  ]) {
    server.use(http.all('*', () => refuse(status)));
    await expect(routeLosses(api, ['GET /runs'])).rejects.toThrow(error);
  }
});
