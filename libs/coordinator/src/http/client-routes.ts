import {
  type Blueprint,
  EVENTS_PAGE_SIZE,
  RunRequest,
  RunStatus,
  SessionStatus,
  SessionWait,
} from '@quarterdeck/coordinator-protocol';
import { Hono } from 'hono';
import * as z from 'zod';
import { findSession, maySee, visibleSession } from '../access.js';
import { findOffer, listBlueprints } from '../catalogue.js';
import type { Engine } from '../engine.js';
import { HttpRefusal } from '../refusal.js';
import { createRun } from '../runs/create.js';
import { getRun, listRuns } from '../runs/read.js';
import { stopRun, stopSession } from '../runs/stop.js';
import { listEvents } from '../sessions/events.js';
import { getResult, getSession, listSessions, waitForSessions } from '../sessions/read.js';
import { deleteSession } from '../sessions/update.js';
import { bodyOf, hangUpSignal, type HttpEnv, MAX_PAGE, paging, queryOf, Switch } from './request.js';

const CommaList = z.string().transform((text) =>
  text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean),
);
const AgentsQuery = z.object({ tags: CommaList.default([]) });
const AgentQuery = z.object({ raw: Switch });
const RunQuery = z.object({
  wait: z.coerce
    .number()
    .min(0)
    .default(0)
    .transform((wait) => Math.min(wait, 600)),
});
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

const withoutNulls = (blueprint: Blueprint): object =>
  Object.fromEntries(Object.entries(blueprint).filter(([, value]) => value !== null));

export function clientRoutes(engine: Engine): Hono<HttpEnv> {
  const { db } = engine.store;
  const app = new Hono<HttpEnv>();

  app.get('/agents', async (c) => {
    const { tags } = queryOf(c, AgentsQuery);
    const all = await listBlueprints(engine);
    return c.json(
      all.filter((blueprint) => tags.every((tag) => blueprint.tags.includes(tag))).map(withoutNulls),
    );
  });
  app.get('/agents/:name', async (c) => {
    const name = c.req.param('name');
    const offer = await findOffer(engine, name, queryOf(c, AgentQuery).raw);
    if (!offer) throw new HttpRefusal(404, `Agent not found: ${name}`);
    return c.json(withoutNulls(offer.blueprint));
  });

  app.post('/runs', async (c) =>
    c.json(await createRun(engine, c.get('actor'), await bodyOf(c, RunRequest)), 201),
  );
  app.get('/runs', async (c) =>
    c.json({ runs: await listRuns(engine, c.get('actor'), queryOf(c, RunsQuery)) }),
  );
  app.get('/runs/:id', async (c) => {
    const wait = { timeoutMs: queryOf(c, RunQuery).wait * 1000, signal: hangUpSignal(c) };
    return c.json(await getRun(engine, c.get('actor'), c.req.param('id'), wait));
  });
  app.post('/runs/:id/stop', async (c) =>
    c.json({ ok: true, ...(await stopRun(engine, c.get('actor'), c.req.param('id'))) }),
  );

  app.get('/sessions', async (c) =>
    c.json(await listSessions(engine, c.get('actor'), queryOf(c, SessionsQuery))),
  );
  app.post('/sessions/wait', async (c) => {
    const wait = await bodyOf(c, SessionWait);
    return c.json({ sessions: await waitForSessions(engine, c.get('actor'), wait, hangUpSignal(c)) });
  });
  app.get('/sessions/:id', async (c) =>
    c.json({ session: await getSession(engine, c.get('actor'), c.req.param('id')) }),
  );
  app.get('/sessions/:id/status', async (c) => {
    const session = await findSession(db, c.req.param('id'));
    return c.json({ status: session && maySee(c.get('actor'), session) ? session.status : 'not_existent' });
  });
  app.get('/sessions/:id/result', async (c) =>
    c.json(await getResult(engine, c.get('actor'), c.req.param('id'))),
  );
  app.get('/sessions/:id/events', async (c) =>
    c.json(await listEvents(engine, c.get('actor'), c.req.param('id'), queryOf(c, EventsQuery))),
  );
  app.get('/sessions/:id/affinity', async (c) => {
    const { session_id, hostname, project_dir, executor_profile } = await visibleSession(
      db,
      c.get('actor'),
      c.req.param('id'),
    );
    return c.json({ affinity: { session_id, hostname, project_dir, executor_profile } });
  });
  app.post('/sessions/:id/stop', async (c) => {
    const options = await bodyOf(c, StopRequest);
    return c.json({ ok: true, ...(await stopSession(engine, c.get('actor'), c.req.param('id'), options)) });
  });
  app.delete('/sessions/:id', async (c) => {
    const session_id = c.req.param('id');
    const counts = await deleteSession(engine, c.get('actor'), session_id);
    return c.json({
      ok: true,
      session_id,
      deleted: { session: true, ...counts },
      runs_removed_from_cache: counts.runs_count,
    });
  });
  return app;
}
