import type { SessionEvent } from '@quarterdeck/coordinator-protocol';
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
import { type AddRoute, longPoll } from './request.js';
import { requireScope } from './rules.js';

const OK = { ok: true };

/** What runners and their executors call. */
export function addRunnerRoutes(on: AddRoute, deps: Dependencies): void {
  on('POST /runner/register', async ({ c, body }) => c.json(await registerRunner(deps, await body())));
  on('POST /runner/heartbeat', async ({ c, body }) => {
    await heartbeat(deps, await body());
    return c.json(OK);
  });
  on('GET /runner/runs', async ({ c, query }) => {
    const order = await longPoll(c, (signal) => poll(deps, query(), signal));
    return order ? c.json(order) : c.body(null, 204);
  });
  on('GET /runners', async ({ c, caller }) => c.json({ runners: await listRunners(deps, caller) }));
  on('DELETE /runners/:id', async ({ c, caller, id, query }) => {
    if (query().self) {
      c.set('audited', undefined);
      await removeRunner(deps, id);
      return c.json({ ...OK, message: 'Runner deregistered', initiated_by: 'self' });
    }
    requireScope(caller, 'admin');
    await askRunnerToLeave(deps, id);
    return c.json({ ...OK, message: 'Runner marked for deregistration', initiated_by: 'external' });
  });

  on('POST /runner/runs/:id/started', async ({ c, id, body }) => {
    await reportStarted(deps, id, await body());
    return c.json(OK);
  });
  on('POST /runner/runs/:id/progress', async ({ c, id, body }) => {
    const { runner_id, instance_id, ...progress } = await body();
    await reportProgress(deps, id, { runner_id, instance_id }, progress);
    return c.json(OK);
  });
  on('POST /runner/runs/:id/worktree', async ({ c, id, body }) => {
    const { runner_id, instance_id, ...opened } = await body();
    await reportWorktree(deps, id, { runner_id, instance_id }, opened);
    return c.json(OK);
  });
  on('POST /runner/runs/:id/sandbox', async ({ c, id, body }) => {
    const { sandbox, ...runner } = await body();
    await reportSandbox(deps, id, runner, sandbox);
    return c.json(OK);
  });
  on('POST /runner/runs/:id/requests', async ({ c, id, body }) => {
    const { runner_id, instance_id, ...asked } = await body();
    return c.json({ request: await openRequest(deps, id, { runner_id, instance_id }, asked) });
  });
  on('POST /runner/requests/:id/cancel', async ({ c, id, body }) =>
    c.json({ request: await withdrawRequest(deps, id, await body()) }),
  );
  for (const status of ['completed', 'failed', 'stopped'] as const) {
    on(`POST /runner/runs/:id/${status}`, async ({ c, id, body }) => {
      const { runner_id, instance_id, error, session_status, ...report } = {
        session_status: null,
        ...(await body()),
      };
      const ending = { status, error, report, idle: session_status === 'idle' };
      await reportEnded(deps, id, { runner_id, instance_id }, ending);
      return c.json(OK);
    });
  }
  on('POST /runner/jobs/:id', async ({ c, id, body }) => {
    const { runner_id, instance_id, ...report } = await body();
    await reportJob(deps, id, { runner_id, instance_id }, report);
    return c.json(OK);
  });
  on('POST /runner/sessions/:id/status', async ({ c, id, body }) => {
    const { status, ...runner } = await body();
    if (status !== 'finished' && status !== 'failed' && status !== 'stopped') {
      throw invalidRequest("Status must be 'finished', 'failed', or 'stopped'");
    }
    await reportProcessEnd(deps, id, runner, status);
    return c.json(OK);
  });
  on('GET /runner/sessions/:id/rest', async ({ c, id, query }) =>
    c.json({ run_id: await restingAfter(deps, id, query()) }),
  );
  on('POST /runner/sessions/:id/merged', async ({ c, id, body }) => {
    const { runner_id, instance_id, ...merge } = await body();
    await reportOutsideMerge(deps, id, { runner_id, instance_id }, merge);
    return c.json(OK);
  });

  on('POST /sessions/:id/bind', async ({ c, caller, id, body }) => {
    const session = await bindSession(deps, id, await body());
    return c.json({ ...OK, session: isAdmin(caller) ? session : sessionForRunner(session) });
  });
  on('PATCH /sessions/:id/metadata', async ({ c, caller, id, body }) => {
    await requireAtWork(deps.store.db, caller, id);
    const session = await updateSession(deps, id, await body());
    return c.json({ ...OK, session: isAdmin(caller) ? session : sessionForRunner(session) });
  });
  const storeEvents = (sessionId: string, events: SessionEvent[]): Promise<void> => {
    if (events.some(({ session_id }) => session_id !== sessionId))
      throw invalidRequest("The event's session_id differs from the one in the path");
    return addEvents(deps, sessionId, events);
  };
  on('POST /sessions/:id/events', async ({ c, id, body }) => {
    await storeEvents(id, [await body()]);
    return c.json(OK, 201);
  });
  on('POST /sessions/:id/events/batch', async ({ c, id, body }) => {
    await storeEvents(id, (await body()).events);
    return c.json(OK, 201);
  });
}
