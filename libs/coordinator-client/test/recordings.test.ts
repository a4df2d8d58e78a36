import fs from 'node:fs';
import path from 'node:path';
import { Blueprint, Run, RunRequest, SessionEvent } from '@quarterdeck/coordinator-protocol';
import { recordingsPath, serveHandlers } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { afterAll, expect, test } from 'vitest';
import { CoordinatorClient } from '../src/index.js';

const folder = recordingsPath('coordinator/recorded');
const exchanges = folder
  ? fs
      .readdirSync(folder)
      .filter((file) => /^0[1-8]/.test(file))
      .flatMap((file) => JSON.parse(fs.readFileSync(path.join(folder, file), 'utf8')))
  : [];
const backend = await serveHandlers();
const client = new CoordinatorClient({ url: backend.url, timeoutMs: 20_000 });
afterAll(() => Promise.all([client.close(), backend.close()]));

const routes = [
  [/^GET \/health$/, async () => ({ status: await client.health() })],
  [/^GET \/agents(\?|$)/, () => client.listBlueprints([])],
  [/^GET \/agents\/([\w-]+)$/, (name) => client.getBlueprint(name)],
  [/^POST \/runs$/, (_, body) => client.createRun(body)],
  [/^GET \/runs\/(\w+)$/, (id) => client.getRun(id)],
  [/^GET \/runs\?/, async () => ({ runs: await client.listRuns({}) })],
  [/^GET \/sessions$/, async () => ({ sessions: await client.listSessions() })],
  [/^GET \/sessions\/(\w+)$/, (id) => client.getSession(id).then((session) => session && { session })],
  [/^GET \/sessions\/(\w+)\/result$/, (id) => client.getResult(id)],
  [/^GET \/sessions\/(\w+)\/events$/, async (id) => ({ events: await client.listEvents(id) })],
];

test.skipIf(!folder)(
  'every recorded answer of a route that the client reads gives its result or error',
  async () => {
    let replayed = 0;
    for (const { name, request, response } of exchanges) {
      const line = `${request.method} ${request.path}`;
      const [pattern, call] = routes.find(([route]) => route.test(line)) ?? [];
      if (!call) continue;
      replayed++;
      backend.use(http.all('*', () => HttpResponse.json(response.body, { status: response.status })));
      const result = call(pattern.exec(line)[1], request.body);
      if (response.status < 300) expect(await result, name).toMatchObject(response.body);
      else if (request.method === 'GET') expect(await result, name).toBeUndefined();
      else
        await expect(result, name).rejects.toMatchObject({
          details: { status: response.status },
          message: expect.stringContaining(response.body.detail?.message ?? ''),
        });
    }
    expect(replayed).toBeGreaterThan(45);
  },
);

test.skipIf(!folder)('the schemas judge recorded requests and claims as the coordinator did', () => {
  for (const { name, request, response } of exchanges) {
    if (request.path === '/runs')
      expect(RunRequest.safeParse(request.body).success, name).toBe(response.status !== 422);
    if (request.body?.event_type) expect(SessionEvent.parse(request.body), name).toMatchObject(request.body);
    if (!response.body?.run) continue;
    const { scope, resolved_agent_blueprint: blueprint, ...run } = response.body.run;
    expect(Run.parse(run), name).toEqual(run);
    if (blueprint) expect(Blueprint.parse(blueprint), name).toMatchObject(blueprint);
  }
});
