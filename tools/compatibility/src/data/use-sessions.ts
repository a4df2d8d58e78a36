import fs from 'node:fs';
import path from 'node:path';
import type { Api } from '../http.js';
import type { Answers } from './answers.js';
import type { Installation } from './installation.js';
import type { Call } from './programs.js';

/** The recorded sessions that are used again. */
export const SESSIONS = {
  conversation: 'ses_000000000001',
  worktree: 'ses_000000000002',
  /** Its result waits in the runner's folder, since the coordinator was down when it ended. */
  unreported: 'ses_000000000003',
  /** It demands a runner with the tag `gpu`. */
  queued: 'ses_000000000004',
};

export const KEYED_RUN = {
  type: 'start_session',
  agent_name: 'worker',
  parameters: { prompt: 'say Only once.' },
  scope: { team: 'Süd' },
  idempotency_key: 'only-once',
};

interface Listing {
  sessions: { session_id: string }[];
  total_count: number;
}

/** Why a run waits and until when is worked out anew, unlike why it failed, which is stored. */
const withoutWaiting = (value: unknown): unknown =>
  JSON.parse(JSON.stringify(value), function (this: { status?: string }, key, item: unknown) {
    return /_reason$|^timeout_at$/.test(key) && this.status === 'pending' ? undefined : item;
  });

async function readSessions(call: Call, api: Api, answers: Answers): Promise<void> {
  const note = (name: string, value: unknown): void => answers.noteValue(name, withoutWaiting(value));
  await call('get_agent_session_result', { session_id: SESSIONS.unreported, timeout_seconds: 30 });
  const listing = await call<Listing>('list_agent_sessions');
  note('list_agent_sessions', listing);
  for (const filter of [{ status: 'finished' }, { status: 'failed' }, { agent_name: 'worker' }]) {
    const { total_count } = await call<Listing>('list_agent_sessions', filter);
    note(`count of sessions ${JSON.stringify(filter)}`, total_count);
  }
  for (const route of ['GET /sessions', 'GET /runs', 'GET /agents']) note(route, await api.json(route));
  note('list_agent_blueprints', await call('list_agent_blueprints'));
  for (const { session_id } of listing.sessions) {
    const family = await call<Listing>('list_agent_sessions', { descendants_of: session_id });
    note(session_id, {
      status: await call('get_agent_session_status', { session_id }),
      result: (await call('get_agent_session_result', { session_id }, true)) ?? null,
      events: await api.json(`GET /sessions/${session_id}/events`),
      descendants: family.sessions.map((child) => child.session_id),
    });
  }
  const session_id = SESSIONS.conversation;
  answers.noteFields('get_agent_session_events', await call('get_agent_session_events', { session_id }));
  for (const part of ['', '/status', '/result', '/affinity'])
    note(`GET /sessions/{}${part}`, await api.json(`GET /sessions/${session_id}${part}`));
}

/** Takes the queued run as somebody else's runner would, and carries it to its end. */
async function actAsRunner(api: Api, answers: Answers): Promise<void> {
  const send = async <Body>(route: string, ids: string, body?: object): Promise<Body> => {
    const reply = await api.json<Body>(route.replace('{}', ids), body);
    answers.noteFields(route, reply);
    return reply;
  };
  const place = { hostname: 'gpu-host', project_dir: '/srv/project', executor_profile: 'other' };
  const { runner_id } = await send<{ runner_id: string }>('POST /runner/register', '', {
    ...place,
    executor: { type: 'autonomous' },
    tags: ['gpu'],
    require_matching_tags: true,
  });
  const { run } = await send<{ run: { run_id: string } }>('GET /runner/runs?runner_id={}', runner_id);
  const session_id = SESSIONS.queued;
  await send('POST /runner/runs/{}/started', run.run_id, { runner_id });
  await send('POST /runner/heartbeat', '', { runner_id, run_ids: [run.run_id] });
  await send('POST /sessions/{}/bind', session_id, { ...place, executor_session_id: 'first' });
  await send('PATCH /sessions/{}/metadata', session_id, { executor_session_id: 'second' });
  const event = {
    event_type: 'result',
    session_id,
    timestamp: '2020-01-01T00:00:00Z',
    result_text: 'Trained.',
  };
  await send('POST /sessions/{}/events', session_id, event);
  await send('POST /runner/runs/{}/completed', run.run_id, { runner_id });
  await send('GET /runs/{}?wait=10', run.run_id);
  await send('POST /sessions/wait', '', { session_ids: [session_id], mode: 'any', timeout_seconds: 10 });
  await send('GET /runners', '');
  await send('DELETE /runners/{}?self=true', runner_id);
  answers.noteValue('the queued run, claimed', { ...run, timeout_at: undefined, runner_id: undefined });
  answers.noteValue('the queued run, ended', await api.json(`GET /sessions/${session_id}/result`));

  for (const [route, id] of [
    ['POST /runs/{}/stop', 'run_id'],
    ['POST /sessions/{}/stop', 'session_id'],
  ] as const) {
    const request = { ...KEYED_RUN, idempotency_key: id, additional_demands: { tags: ['gpu'] } };
    await send(route, (await send<Record<string, string>>('POST /runs', '', request))[id]!, {});
  }
  await send('DELETE /sessions/{}', session_id);
}

/** Reads every recorded session, resumes some, and starts new ones from the recorded blueprints and profiles. */
export async function useSessions(
  { call, api }: { call: Call; api: Api },
  { home, project }: Installation,
  answers: Answers,
): Promise<void> {
  await readSessions(call, api, answers);
  for await (const { event, data } of api.events('GET /sse/sessions')) {
    answers.noteFields(`session stream ${event}`, data);
    break;
  }
  answers.noteValue('the same idempotency key', await api.json('POST /runs', KEYED_RUN));

  const resume = (session_id: string, prompt: string): Promise<object> =>
    call('resume_agent_session', { session_id, prompt });
  answers.noteValue('resumed conversation', await resume(SESSIONS.conversation, 'history'));
  answers.noteValue('resumed worktree', await resume(SESSIONS.worktree, 'pwd\nwrite more.txt More'));
  const kept = path.join(home, 'worktrees', SESSIONS.worktree, 'notes.txt');
  answers.noteValue('earlier work in the worktree', fs.readFileSync(kept, 'utf8'));

  const start = (args: object): Promise<object> =>
    call('start_agent_session', { project_dir: project, ...args });
  answers.noteValue(
    'a profile',
    await start({ agent_name: 'second', prompt: 'env GREETING\nenv PASSED_ON' }),
  );
  answers.noteValue('a script', await start({ agent_name: 'find-text', parameters: { text: 'harbour' } }));
  await actAsRunner(api, answers);
}
