import {
  EventBatch,
  EventRequest,
  JobReport,
  NewRequest,
  OutsideMerge,
  Registration,
  RunProgress,
  RunReport,
  type SessionEvent,
  SessionSandbox,
  WorktreeOpened,
} from '@quarterdeck/coordinator-protocol';
import { Hono } from 'hono';
import * as z from 'zod';
import { isAdmin } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import { invalidRequest } from '../errors.js';
import { reportJob } from '../jobs/report.js';
import { openRequest, withdrawRequest } from '../requests/ask.js';
import { poll } from '../runners/dispatch.js';
import { requireAtWork, sessionForRunner } from '../runners/reads.js';
import {
  askRunnerToLeave,
  heartbeat,
  listRunners,
  registerRunner,
  removeRunner,
} from '../runners/registry.js';
import { reportEnded, reportProgress, reportStarted, reportWorktree } from '../runs/reports.js';
import { reportSandbox } from '../sandboxes/report.js';
import { addEvents } from '../sessions/events.js';
import { bindSession, reportProcessEnd, updateSession } from '../sessions/update.js';
import { reportOutsideMerge, restingAfter } from '../worktrees/outside-merge.js';
import { bodyOf, type HttpEnv, longPoll, queryOf, Switch } from './request.js';
import { requireScope } from './rules.js';

const Identity = z.object({ runner_id: z.string(), instance_id: z.string().nullish() });
const Ids = z.array(z.string()).nullish();
const Heartbeat = Identity.extend({ run_ids: Ids, job_ids: Ids });
const Started = Identity.extend({ run_token: z.string().nullish() });
const Progress = Identity.extend(RunProgress.shape);
const Opened = Identity.extend(WorktreeOpened.shape);
const Sandboxed = Identity.extend({ sandbox: SessionSandbox });
const Merged = Identity.extend(OutsideMerge.shape);
const JobNews = Identity.extend(JobReport.shape);
const Asking = Identity.extend(NewRequest.shape);
const Stopped = Identity.extend({ ...RunReport.shape, error: z.string().nullish() });
const Failed = Stopped.extend({ error: z.string() });
const Completed = Stopped.extend({ session_status: z.enum(['finished', 'idle']).nullish() });
const ProcessEnd = Identity.extend({ status: z.string() });
const Leave = z.object({ self: Switch });

const unlessNull = <T>(value: T | null | undefined): T | undefined => value ?? undefined;
const OptionalText = z.string().nullish().transform(unlessNull);
const Binding = z.object({
  executor_session_id: z.string(),
  hostname: z.string(),
  executor_profile: z.string(),
  project_dir: OptionalText,
});
const Metadata = z.object({
  last_resumed_at: z
    .string()
    .transform(Date.parse)
    .pipe(z.number('Expected an ISO 8601 time'))
    .nullish()
    .transform(unlessNull),
  project_dir: OptionalText,
  agent_name: OptionalText,
  executor_session_id: OptionalText,
  executor_profile: OptionalText,
  hostname: OptionalText,
});

const OK = { ok: true };

/** What runners and their executors call. */
export function runnerRoutes(deps: Dependencies): Hono<HttpEnv> {
  const app = new Hono<HttpEnv>();

  app.post('/runner/register', async (c) =>
    c.json(await registerRunner(deps, await bodyOf(c, Registration))),
  );
  app.post('/runner/heartbeat', async (c) => {
    await heartbeat(deps, await bodyOf(c, Heartbeat));
    return c.json(OK);
  });
  app.get('/runner/runs', async (c) => {
    const order = await longPoll(c, (signal) => poll(deps, queryOf(c, Identity), signal));
    return order ? c.json(order) : c.body(null, 204);
  });
  app.get('/runners', async (c) => c.json({ runners: await listRunners(deps, c.get('caller')) }));
  app.delete('/runners/:id', async (c) => {
    if (queryOf(c, Leave).self) {
      c.set('audited', undefined);
      await removeRunner(deps, c.req.param('id'));
      return c.json({ ...OK, message: 'Runner deregistered', initiated_by: 'self' });
    }
    requireScope(c.get('caller'), 'admin');
    await askRunnerToLeave(deps, c.req.param('id'));
    return c.json({ ...OK, message: 'Runner marked for deregistration', initiated_by: 'external' });
  });

  app.post('/runner/runs/:id/started', async (c) => {
    await reportStarted(deps, c.req.param('id'), await bodyOf(c, Started));
    return c.json(OK);
  });
  app.post('/runner/runs/:id/progress', async (c) => {
    const { runner_id, instance_id, ...progress } = await bodyOf(c, Progress);
    await reportProgress(deps, c.req.param('id'), { runner_id, instance_id }, progress);
    return c.json(OK);
  });
  app.post('/runner/runs/:id/worktree', async (c) => {
    const { runner_id, instance_id, ...opened } = await bodyOf(c, Opened);
    await reportWorktree(deps, c.req.param('id'), { runner_id, instance_id }, opened);
    return c.json(OK);
  });
  app.post('/runner/runs/:id/sandbox', async (c) => {
    const { sandbox, ...runner } = await bodyOf(c, Sandboxed);
    await reportSandbox(deps, c.req.param('id'), runner, sandbox);
    return c.json(OK);
  });
  app.post('/runner/runs/:id/requests', async (c) => {
    const { runner_id, instance_id, ...asked } = await bodyOf(c, Asking);
    return c.json({ request: await openRequest(deps, c.req.param('id'), { runner_id, instance_id }, asked) });
  });
  app.post('/runner/requests/:id/cancel', async (c) =>
    c.json({ request: await withdrawRequest(deps, c.req.param('id'), await bodyOf(c, Identity)) }),
  );
  for (const [status, schema] of [
    ['completed', Completed],
    ['failed', Failed],
    ['stopped', Stopped],
  ] as const) {
    app.post(`/runner/runs/:id/${status}`, async (c) => {
      const { runner_id, instance_id, error, session_status, ...report } = await bodyOf<
        z.output<typeof Completed>
      >(c, schema);
      const ending = { status, error, report, idle: session_status === 'idle' };
      await reportEnded(deps, c.req.param('id'), { runner_id, instance_id }, ending);
      return c.json(OK);
    });
  }
  app.post('/runner/jobs/:id', async (c) => {
    const { runner_id, instance_id, ...report } = await bodyOf(c, JobNews);
    await reportJob(deps, c.req.param('id'), { runner_id, instance_id }, report);
    return c.json(OK);
  });
  app.post('/runner/sessions/:id/status', async (c) => {
    const { status, ...runner } = await bodyOf(c, ProcessEnd);
    if (status !== 'finished' && status !== 'failed' && status !== 'stopped') {
      throw invalidRequest("Status must be 'finished', 'failed', or 'stopped'");
    }
    await reportProcessEnd(deps, c.req.param('id'), runner, status);
    return c.json(OK);
  });
  app.get('/runner/sessions/:id/rest', async (c) =>
    c.json({ run_id: await restingAfter(deps, c.req.param('id'), queryOf(c, Identity)) }),
  );
  app.post('/runner/sessions/:id/merged', async (c) => {
    const { runner_id, instance_id, ...merge } = await bodyOf(c, Merged);
    await reportOutsideMerge(deps, c.req.param('id'), { runner_id, instance_id }, merge);
    return c.json(OK);
  });

  app.post('/sessions/:id/bind', async (c) => {
    const session = await bindSession(deps, c.req.param('id'), await bodyOf(c, Binding));
    return c.json({ ...OK, session: isAdmin(c.get('caller')) ? session : sessionForRunner(session) });
  });
  app.patch('/sessions/:id/metadata', async (c) => {
    const id = c.req.param('id');
    await requireAtWork(deps.store.db, c.get('caller'), id);
    const session = await updateSession(deps, id, await bodyOf(c, Metadata));
    return c.json({ ...OK, session: isAdmin(c.get('caller')) ? session : sessionForRunner(session) });
  });
  const storeEvents = (sessionId: string, events: SessionEvent[]): Promise<void> => {
    if (events.some(({ session_id }) => session_id !== sessionId))
      throw invalidRequest("The event's session_id differs from the one in the path");
    return addEvents(deps, sessionId, events);
  };
  app.post('/sessions/:id/events', async (c) => {
    await storeEvents(c.req.param('id'), [await bodyOf(c, EventRequest)]);
    return c.json(OK, 201);
  });
  app.post('/sessions/:id/events/batch', async (c) => {
    await storeEvents(c.req.param('id'), (await bodyOf(c, EventBatch)).events);
    return c.json(OK, 201);
  });
  return app;
}
