import { newId } from '@quarterdeck/coordinator-protocol';
import { serveHandlers } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';

const blueprints = [
  { name: 'old', description: 'Switched off', status: 'inactive', tags: ['code'] },
  { name: 'planner', description: 'Plans', status: 'active', tags: ['lead'] },
  {
    name: 'reviewer',
    description: 'Reviews',
    status: 'active',
    tags: ['code', 'review'],
    system_prompt: 'Private',
  },
  { name: 'unwired', description: 'Names a missing MCP server', status: 'active', tags: [] },
];
const refuse = (status, detail) => HttpResponse.json({ detail }, { status });

/**
 * A stateful coordinator that has the defects of the real one. Tests play the runner with `begin`,
 * `complete` and `fail`, or set `onRun` to answer each run as it arrives.
 */
export async function startCoordinator() {
  let clock = Date.parse('2026-01-01T00:00:00Z');
  const now = () => new Date((clock += 1000)).toISOString();
  const sessions = new Map();
  const runs = new Map();
  const events = [];
  const note = (session_id, event_type, fields = {}) =>
    events.push({ session_id, event_type, timestamp: now(), ...fields });
  const eventsOf = (id) => events.filter((event) => event.session_id === id);
  const runOf = (id) => [...runs.values()].findLast((run) => run.session_id === id);
  const withSession =
    (answer) =>
    ({ params }) =>
      sessions.has(params.id) ? answer(sessions.get(params.id)) : refuse(404, 'No such session');

  const state = {
    sessions,
    runs,
    runOf,
    note,
    now,
    bodies: [],
    runners: [{ runner_id: 'lnch_1', status: 'online', registered_at: now() }],
    onRun: (_run) => {},
    onStop: (_id) => {},
    add(status, parent_session_id = null, session_id = newId('ses')) {
      sessions.set(session_id, { session_id, status, parent_session_id, created_at: now() });
      return session_id;
    },
    begin(id) {
      const run = Object.assign(runOf(id), {
        status: 'running',
        runner_id: 'lnch_1',
        claimed_at: now(),
        started_at: now(),
      });
      note(id, 'run_start');
      const session = sessions.get(id);
      if (run.type === 'start_session' || session.status === 'idle') session.status = 'running';
    },
    complete(id, result, status = 'finished') {
      if (!runOf(id).started_at) state.begin(id);
      if (result) note(id, 'result', typeof result === 'string' ? { result_text: result } : result);
      runOf(id).status = 'completed';
      sessions.get(id).status = status;
    },
    fail(id, error) {
      Object.assign(runOf(id), { status: 'failed', error });
      sessions.get(id).status = 'failed';
    },
  };

  const server = await serveHandlers(
    http.get('*/health', () => HttpResponse.json({ status: 'healthy' })),
    http.get('*/runners', () => HttpResponse.json({ runners: state.runners })),
    http.get('*/agents', ({ request }) => {
      const tags = new URL(request.url).searchParams.get('tags')?.split(',') ?? [];
      return HttpResponse.json(
        blueprints.filter((blueprint) => tags.every((tag) => blueprint.tags.includes(tag))),
      );
    }),
    http.get('*/agents/:name', ({ params }) => {
      const blueprint = blueprints.find(({ name }) => name === params.name);
      return blueprint ? HttpResponse.json(blueprint) : refuse(404, 'No such agent');
    }),
    http.post('*/runs', async ({ request }) => {
      const body = await request.json();
      state.bodies.push(body);
      if (body.parent_session_id && !sessions.has(body.parent_session_id))
        return new HttpResponse('Locked', { status: 500 });
      if (body.type === 'start_session') {
        if (sessions.has(body.session_id)) return refuse(409, 'The id is in use');
        state.add('pending', body.parent_session_id, body.session_id);
        sessions.get(body.session_id).agent_name = body.agent_name;
      }
      if (body.agent_name === 'unwired')
        return refuse(400, { error: 'mcp_ref_resolution_failed', message: 'No MCP server "db"' });
      const run = {
        ...body,
        run_id: newId('run'),
        status: 'pending',
        demands: body.additional_demands,
        created_at: now(),
      };
      runs.set(run.run_id, run);
      state.onRun(run);
      return HttpResponse.json(
        { run_id: run.run_id, session_id: run.session_id, status: 'pending' },
        { status: 201 },
      );
    }),
    http.get('*/runs', () => HttpResponse.json({ runs: [...runs.values()] })),
    http.get('*/runs/:id', ({ params }) =>
      runs.has(params.id) ? HttpResponse.json(runs.get(params.id)) : refuse(404, 'No such run'),
    ),
    http.get('*/sessions', () => HttpResponse.json({ sessions: [...sessions.values()].reverse() })),
    http.get(
      '*/sessions/:id',
      withSession((session) => HttpResponse.json({ session })),
    ),
    http.get(
      '*/sessions/:id/events',
      withSession(({ session_id }) => HttpResponse.json({ events: eventsOf(session_id).slice(0, 100) })),
    ),
    http.get(
      '*/sessions/:id/result',
      withSession(({ session_id, status }) => {
        if (!['finished', 'idle'].includes(status)) return refuse(400, 'Not done');
        const result = eventsOf(session_id).findLast((event) => event.event_type === 'result');
        return result ? HttpResponse.json(result) : refuse(404, 'No result');
      }),
    ),
    http.post(
      '*/sessions/:id/stop',
      withSession((session) => {
        const run = runOf(session.session_id);
        const isBusy = run?.status === 'running' || run?.status === 'stopping' || session.status === 'idle';
        session.status = isBusy ? 'stopping' : 'stopped';
        if (run && run.status !== 'completed') run.status = session.status;
        state.onStop(session.session_id);
        return HttpResponse.json({ ok: true, session_id: session.session_id, status: session.status });
      }),
    ),
    http.delete(
      '*/sessions/:id',
      withSession(({ session_id, status }) => {
        if (['running', 'idle'].includes(status)) return refuse(409, 'It is live');
        sessions.delete(session_id);
        return HttpResponse.json({ ok: true });
      }),
    ),
  );
  return Object.assign(state, server);
}
