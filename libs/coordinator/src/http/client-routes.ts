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
} from '@quarterdeck/coordinator-protocol';
import { disconnectSignal } from '@quarterdeck/http/server';
import { type Context, Hono } from 'hono';
import * as z from 'zod';
import { findSession, maySee, visibleSession } from '../access.js';
import { findAgent, listBlueprints } from '../catalogue.js';
import type { Dependencies } from '../dependencies.js';
import { createJob } from '../jobs/create.js';
import { getJob } from '../jobs/read.js';
import { answerRequest } from '../requests/answer.js';
import { getRequest } from '../requests/read.js';
import { createRun } from '../runs/create.js';
import { getRun, listRuns } from '../runs/read.js';
import { stopRun, stopSession } from '../runs/stop.js';
import { listEvents } from '../sessions/events.js';
import { getResult, getSession, listSessions } from '../sessions/read.js';
import { deleteSession } from '../sessions/update.js';
import { waitForSessions } from '../sessions/wait.js';
import type { WatchOptions } from '../store/changes.js';
import { bodyOf, type HttpEnv, MAX_PAGE, paging, queryOf, Switch } from './request.js';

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
  ...paging(MAX_PAGE),
});
const EventsQuery = z.object(paging(EVENTS_PAGE_SIZE));
const StopRequest = z.object({ descendants: z.boolean().default(false) });

const waitOf = (c: Context<HttpEnv>): Required<WatchOptions> => ({
  timeoutMs: queryOf(c, WaitQuery).wait * 1000,
  signal: disconnectSignal(c.env.outgoing),
});

const withoutNulls = (blueprint: Blueprint): object =>
  Object.fromEntries(Object.entries(blueprint).filter(([, value]) => value !== null));

export function clientRoutes(deps: Dependencies): Hono<HttpEnv> {
  const { db } = deps.store;
  const app = new Hono<HttpEnv>();

  app.get('/agents', async (c) => {
    const { tags } = queryOf(c, AgentsQuery);
    const all = await listBlueprints(deps);
    return c.json(
      all.filter((blueprint) => tags.every((tag) => blueprint.tags.includes(tag))).map(withoutNulls),
    );
  });
  app.get('/agents/:name', async (c) => {
    const name = c.req.param('name');
    const agent = await findAgent(deps, name, queryOf(c, AgentQuery).raw);
    if (!agent)
      throw new AppError('not_found', `Agent not found: ${clip(name, 200)}`, {
        hint: 'Check the name against the list of agents.',
      });
    return c.json(withoutNulls(agent.blueprint));
  });

  app.post('/runs', async (c) =>
    c.json(await createRun(deps, c.get('caller'), await bodyOf(c, RunRequest)), 201),
  );
  app.get('/runs', async (c) => c.json(await listRuns(deps, c.get('caller'), queryOf(c, RunsQuery))));
  app.get('/runs/:id', async (c) => {
    const query = queryOf(c, RunQuery);
    const wait = {
      timeoutMs: query.wait * 1000,
      signal: disconnectSignal(c.env.outgoing),
      ignoreRequests: query.ignore_requests,
    };
    return c.json(await getRun(deps, c.get('caller'), c.req.param('id'), wait));
  });
  app.post('/runs/:id/stop', async (c) =>
    c.json({ ok: true, ...(await stopRun(deps, c.get('caller'), c.req.param('id'))) }),
  );

  app.get('/requests/:id', async (c) =>
    c.json({ request: await getRequest(deps, c.get('caller'), c.req.param('id'), waitOf(c)) }),
  );
  app.post('/requests/:id/answer', async (c) => {
    const answer = await bodyOf(c, RequestAnswer);
    return c.json({ request: await answerRequest(deps, c.get('caller'), c.req.param('id'), answer) });
  });

  app.post('/jobs', async (c) => {
    const wait = waitOf(c);
    const jobId = await createJob(deps, c.get('caller'), await bodyOf(c, JobRequest));
    return c.json({ job: await getJob(deps, c.get('caller'), jobId, wait) }, 201);
  });
  app.get('/jobs/:id', async (c) =>
    c.json({ job: await getJob(deps, c.get('caller'), c.req.param('id'), waitOf(c)) }),
  );

  app.get('/sessions', async (c) =>
    c.json(await listSessions(deps, c.get('caller'), queryOf(c, SessionsQuery))),
  );
  app.post('/sessions/wait', async (c) => {
    const wait = await bodyOf(c, SessionWait);
    return c.json({
      sessions: await waitForSessions(deps, c.get('caller'), wait, disconnectSignal(c.env.outgoing)),
    });
  });
  app.get('/sessions/:id', async (c) =>
    c.json({ session: await getSession(deps, c.get('caller'), c.req.param('id')) }),
  );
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
