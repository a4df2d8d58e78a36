import { AppError, clip, splitAtCommas } from '@quarterdeck/base';
import {
  type Blueprint,
  EVENTS_PAGE_SIZE,
  JobRequest,
  RequestAnswer,
  RunRequest,
  RunStatus,
  SessionStatus,
  SessionWait,
  taskOf,
} from '@quarterdeck/coordinator-protocol';
import { type Context, Hono } from 'hono';
import * as z from 'zod';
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
import { bodyOf, type HttpEnv, longPoll, MAX_PAGE, paging, queryOf, Switch } from './request.js';
import { requireScope } from './rules.js';

const CommaList = z.string().transform(splitAtCommas);
const AgentsQuery = z.object({ tags: CommaList.default([]) });
const AgentQuery = z.object({ raw: Switch });
const WaitQuery = z.object({
  wait: z.coerce
    .number()
    .min(0)
    .default(0)
    .transform((wait) => Math.min(wait, 600)),
});
const RunQuery = WaitQuery.extend({ ignore_requests: Switch });
const RunsQuery = z.object({
  status: RunStatus.optional(),
  session_id: z.string().optional(),
  ...paging(MAX_PAGE),
});
const SessionsQuery = z.object({
  status: CommaList.pipe(z.array(SessionStatus).min(1)).optional(),
  agent_name: z.string().optional(),
  parent_session_id: z.string().optional(),
  descendants_of: z.string().optional(),
  reference: z.string().optional(),
  merged_since: z.iso.datetime({ offset: true }).optional(),
  ...paging(MAX_PAGE),
});
const SessionQuery = z.object({ task: Switch });
const EventsQuery = z.object(paging(EVENTS_PAGE_SIZE));
const StopRequest = z.object({ descendants: z.boolean().default(false) });

/** A long poll for as long as `?wait=` asks. */
function waiting<T>(c: Context<HttpEnv>, read: (wait: Required<WatchOptions>) => Promise<T>): Promise<T> {
  const timeoutMs = queryOf(c, WaitQuery).wait * 1000;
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

export function clientRoutes(deps: Dependencies): Hono<HttpEnv> {
  const { db } = deps.store;
  const app = new Hono<HttpEnv>();

  app.get('/agents', async (c) => {
    const { tags } = queryOf(c, AgentsQuery);
    const all = await listBlueprints(deps);
    return c.json(
      all
        .filter((blueprint) => tags.every((tag) => blueprint.tags.includes(tag)))
        .map((blueprint) => blueprintFor(c.get('caller'), blueprint)),
    );
  });
  app.get('/agents/:name', async (c) => {
    const name = c.req.param('name');
    const agent = await findAgent(deps, name, queryOf(c, AgentQuery).raw);
    if (!agent)
      throw new AppError('not_found', `Agent not found: ${clip(name, 200)}`, {
        hint: 'Check the name against the list of agents.',
      });
    return c.json(blueprintFor(c.get('caller'), agent.blueprint));
  });

  app.post('/runs', async (c) => {
    const request = await bodyOf(c, RunRequest);
    const run = await createRun(deps, c.get('caller'), request);
    c.set('audited', { action: request.type, id: run.session_id });
    return c.json(run, 201);
  });
  app.get('/runs', async (c) => c.json(await listRuns(deps, c.get('caller'), queryOf(c, RunsQuery))));
  app.get('/runs/:id', async (c) => {
    const id = c.req.param('id');
    const ignoreRequests = queryOf(c, RunQuery).ignore_requests;
    const { caller, isRunner } = await readerOf(db, c.get('caller'), 'run', id);
    const run = await waiting(c, (wait) => getRun(deps, caller, id, { ...wait, ignoreRequests }));
    return c.json(isRunner ? { run_id: run.run_id, status: run.status } : run);
  });
  app.post('/runs/:id/stop', async (c) =>
    c.json({ ok: true, ...(await stopRun(deps, c.get('caller'), c.req.param('id'))) }),
  );

  app.get('/requests/:id', async (c) => {
    const id = c.req.param('id');
    const { caller } = await readerOf(db, c.get('caller'), 'request', id);
    return c.json({ request: await waiting(c, (wait) => getRequest(deps, caller, id, wait)) });
  });
  app.post('/requests/:id/answer', async (c) => {
    const answer = await bodyOf(c, RequestAnswer);
    return c.json({ request: await answerRequest(deps, c.get('caller'), c.req.param('id'), answer) });
  });

  app.post('/jobs', async (c) => {
    const caller = c.get('caller');
    const request = await bodyOf(c, JobRequest);
    if (!onlyReads(request)) {
      c.set('audited', {
        action: request.kind,
        id: sessionIdsOf(request).join(),
        dry_run: 'dry_run' in request ? request.dry_run : undefined,
      });
      requireScope(caller, 'orchestrator:write');
    }
    const job = await waiting(c, async (wait) =>
      getJob(deps, caller, await createJob(deps, caller, request), wait),
    );
    return c.json({ job }, 201);
  });
  app.get('/jobs/:id', async (c) =>
    c.json({ job: await waiting(c, (wait) => getJob(deps, c.get('caller'), c.req.param('id'), wait)) }),
  );

  app.get('/attention', async (c) => c.json(await readAttention(deps, c.get('caller'))));
  app.get('/sessions', async (c) =>
    c.json(await listSessions(deps, c.get('caller'), queryOf(c, SessionsQuery))),
  );
  app.post('/sessions/wait', async (c) => {
    const wait = await bodyOf(c, SessionWait);
    return c.json({
      sessions: await longPoll(c, (signal) => waitForSessions(deps, c.get('caller'), wait, signal)),
    });
  });
  app.get('/sessions/:id', async (c) => {
    const { caller, isRunner } = await readerOf(db, c.get('caller'), 'session', c.req.param('id'));
    const session = await getSession(deps, caller, c.req.param('id'));
    if (isRunner) return c.json({ session: sessionForRunner(session) });
    const parameters = queryOf(c, SessionQuery).task
      ? await startParametersOf(db, session.session_id)
      : undefined;
    return c.json({ session: { ...session, task: parameters && taskOf(parameters) } });
  });
  app.get('/sessions/:id/status', async (c) => {
    const session = await findSession(db, c.req.param('id'));
    return c.json({ status: session && maySee(c.get('caller'), session) ? session.status : 'not_existent' });
  });
  app.get('/sessions/:id/result', async (c) =>
    c.json(await getResult(deps, c.get('caller'), c.req.param('id'))),
  );
  app.get('/sessions/:id/events', async (c) =>
    c.json(await listEvents(deps, c.get('caller'), c.req.param('id'), queryOf(c, EventsQuery))),
  );
  app.get('/sessions/:id/affinity', async (c) => {
    const { session_id, hostname, project_dir, executor_profile } = await visibleSession(
      db,
      c.get('caller'),
      c.req.param('id'),
    );
    return c.json({ affinity: { session_id, hostname, project_dir, executor_profile } });
  });
  app.post('/sessions/:id/stop', async (c) => {
    const options = await bodyOf(c, StopRequest);
    return c.json({ ok: true, ...(await stopSession(deps, c.get('caller'), c.req.param('id'), options)) });
  });
  app.delete('/sessions/:id', async (c) => {
    const session_id = c.req.param('id');
    const counts = await deleteSession(deps, c.get('caller'), session_id);
    return c.json({
      ok: true,
      session_id,
      deleted: { session: true, ...counts },
      runs_removed_from_cache: counts.runs_count,
    });
  });
  return app;
}
