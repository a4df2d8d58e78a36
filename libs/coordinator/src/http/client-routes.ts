import { AppError, clip } from '@quarterdeck/base';
import { type Blueprint, taskOf } from '@quarterdeck/coordinator-protocol';
import type { Context } from 'hono';
import { type Caller, findSession, isAdmin, maySee, visibleSession } from '../access.js';
import { findAgent, listBlueprints } from '../catalogue.js';
import type { Dependencies } from '../dependencies.js';
import { createJob } from '../jobs/create.js';
import { getJob } from '../jobs/read.js';
import { onlyReads, sessionIdsOf } from '../jobs/subjects.js';
import { answerRequest } from '../requests/answer.js';
import { getRequest } from '../requests/read.js';
import { readerOf, sessionForRunner } from '../runners/reads.js';
import { createRun } from '../runs/create.js';
import { getRun, listRuns } from '../runs/read.js';
import { startParametersOf } from '../runs/start-parameters.js';
import { stopRun, stopSession } from '../runs/stop.js';
import { readAttention } from '../sessions/attention.js';
import { listEvents } from '../sessions/events.js';
import { getResult, getSession, listSessions } from '../sessions/read.js';
import { deleteSession } from '../sessions/update.js';
import { waitForSessions } from '../sessions/wait.js';
import type { WatchOptions } from '../store/changes.js';
import { streamSessions } from './event-stream.js';
import { type AddRoute, type HttpEnv, longPoll } from './request.js';
import { requireScope } from './rules.js';

/** A long poll for as long as `?wait=` asks. */
function waiting<T>(
  c: Context<HttpEnv>,
  query: { wait: number },
  read: (wait: Required<WatchOptions>) => Promise<T>,
): Promise<T> {
  const timeoutMs = query.wait * 1000;
  return longPoll(c, (signal) => read({ timeoutMs, signal }));
}

/** An MCP server's address, headers and variables may hold credentials, so a person without `admin` sees only its name. */
function blueprintFor(caller: Caller, blueprint: Blueprint): object {
  const { mcp_servers: servers } = blueprint;
  const named = servers && Object.fromEntries(Object.keys(servers).map((name) => [name, {}]));
  const shown =
    isAdmin(caller) || caller.session ? blueprint : { ...blueprint, mcp_servers: named, templates: null };
  return Object.fromEntries(Object.entries(shown).filter(([, value]) => value !== null));
}

export function addClientRoutes(on: AddRoute, deps: Dependencies): void {
  const { db } = deps.store;

  on('GET /health', async ({ c }) => {
    await deps.store.ping();
    return c.json({ status: 'healthy' });
  });
  on('GET /caller', ({ c, caller: { name, owner, scopes } }) => c.json({ name, owner, scopes }));
  on('GET /sse/sessions', (request) => streamSessions(deps, request));

  on('GET /agents', async ({ c, caller, query }) => {
    const { tags } = query();
    const all = await listBlueprints(deps);
    return c.json(
      all
        .filter((blueprint) => tags.every((tag) => blueprint.tags.includes(tag)))
        .map((blueprint) => blueprintFor(caller, blueprint)),
    );
  });
  on('GET /agents/:name', async ({ c, caller, id: name, query }) => {
    const agent = await findAgent(deps, name, query().raw);
    if (!agent)
      throw new AppError('not_found', `Agent not found: ${clip(name, 200)}`, {
        hint: 'Check the name against the list of agents.',
      });
    return c.json(blueprintFor(caller, agent.blueprint));
  });

  on('POST /runs', async ({ c, caller, body }) => {
    const request = await body();
    const run = await createRun(deps, caller, request);
    c.set('audited', { action: request.type, id: run.session_id });
    return c.json(run, 201);
  });
  on('GET /runs', async ({ c, caller, query }) => c.json(await listRuns(deps, caller, query())));
  on('GET /runs/:id', async ({ c, caller: sender, id, query }) => {
    const ignoreRequests = query().ignore_requests;
    const { caller, isRunner } = await readerOf(db, sender, 'run', id);
    const run = await waiting(c, query(), (wait) => getRun(deps, caller, id, { ...wait, ignoreRequests }));
    return c.json(isRunner ? { run_id: run.run_id, status: run.status } : run);
  });
  on('POST /runs/:id/stop', async ({ c, caller, id }) =>
    c.json({ ok: true, ...(await stopRun(deps, caller, id)) }),
  );

  on('GET /requests/:id', async ({ c, caller: sender, id, query }) => {
    const { caller } = await readerOf(db, sender, 'request', id);
    return c.json({ request: await waiting(c, query(), (wait) => getRequest(deps, caller, id, wait)) });
  });
  on('POST /requests/:id/answer', async ({ c, caller, id, body }) => {
    const answer = await body();
    return c.json({ request: await answerRequest(deps, caller, id, answer) });
  });

  on('POST /jobs', async ({ c, caller, query, body }) => {
    const request = await body();
    if (!onlyReads(request)) {
      c.set('audited', {
        action: request.kind,
        id: sessionIdsOf(request).join(),
        dry_run: 'dry_run' in request ? request.dry_run : undefined,
      });
      requireScope(caller, 'orchestrator:write');
    }
    const job = await waiting(c, query(), async (wait) =>
      getJob(deps, caller, await createJob(deps, caller, request), wait),
    );
    return c.json({ job }, 201);
  });
  on('GET /jobs/:id', async ({ c, caller, id, query }) =>
    c.json({ job: await waiting(c, query(), (wait) => getJob(deps, caller, id, wait)) }),
  );

  on('GET /attention', async ({ c, caller }) => c.json(await readAttention(deps, caller)));
  on('GET /sessions', async ({ c, caller, query }) => c.json(await listSessions(deps, caller, query())));
  on('POST /sessions/wait', async ({ c, caller, body }) => {
    const wait = await body();
    return c.json({
      sessions: await longPoll(c, (signal) => waitForSessions(deps, caller, wait, signal)),
    });
  });
  on('GET /sessions/:id', async ({ c, caller: sender, id, query }) => {
    const { caller, isRunner } = await readerOf(db, sender, 'session', id);
    const session = await getSession(deps, caller, id);
    if (isRunner) return c.json({ session: sessionForRunner(session) });
    const parameters = query().task ? await startParametersOf(db, session.session_id) : undefined;
    return c.json({ session: { ...session, task: parameters && taskOf(parameters) } });
  });
  on('GET /sessions/:id/status', async ({ c, caller, id }) => {
    const session = await findSession(db, id);
    return c.json({ status: session && maySee(caller, session) ? session.status : 'not_existent' });
  });
  on('GET /sessions/:id/result', async ({ c, caller, id }) => c.json(await getResult(deps, caller, id)));
  on('GET /sessions/:id/events', async ({ c, caller, id, query }) =>
    c.json(await listEvents(deps, caller, id, query())),
  );
  on('GET /sessions/:id/affinity', async ({ c, caller, id }) => {
    const { session_id, hostname, project_dir, executor_profile } = await visibleSession(db, caller, id);
    return c.json({ affinity: { session_id, hostname, project_dir, executor_profile } });
  });
  on('POST /sessions/:id/stop', async ({ c, caller, id, body }) => {
    const options = await body();
    return c.json({ ok: true, ...(await stopSession(deps, caller, id, options)) });
  });
  on('DELETE /sessions/:id', async ({ c, caller, id: session_id }) => {
    const counts = await deleteSession(deps, caller, session_id);
    return c.json({
      ok: true,
      session_id,
      deleted: { session: true, ...counts },
      runs_removed_from_cache: counts.runs_count,
    });
  });
}
