// Makes, from a tool's schema or a route's path, the requests that name one person's work.

/** Values for the arguments that a call cannot do without. */
const samplesFor = ({ secret }) => ({
  title: 'A title',
  todos: [{ title: 'A title' }],
  // The reply repeats it, so it is not the whole secret.
  keyword: secret.slice(0, -1),
  prompt: 'say hello',
  allow: true,
});

const idsOf = ({ ids }) => ({
  id: ids.todo,
  ids: [ids.todo],
  parent_id: ids.todo,
  blocked_by: [ids.todo],
  session_id: ids.session,
  session_ids: [ids.session],
  parent_session_id: ids.session,
  descendants_of: ids.session,
  request_id: ids.request,
  merge_id: ids.job,
});

/** Ids of the right form that nothing has. */
export const NOBODY = {
  ids: {
    todo: 999_999,
    thread: 'thread_000000000000',
    session: 'ses_000000000000',
    approval: 'none',
    run: 'run_000000000000',
    request: 'req_000000000000',
    job: 'job_000000000000',
  },
};

/** One call for each argument that takes an id, and one without any if the tool allows that. */
export function argumentsNaming({ name, inputSchema: { properties, required = [] } }, person) {
  const [samples, ids] = [samplesFor(person), idsOf(person)];
  const names = Object.keys(properties);
  const unknown = names.find(
    (each) => !(each in ids) && (/(^|_)ids?$/.test(each) || (required.includes(each) && !(each in samples))),
  );
  if (unknown) throw new Error(`Add a value for ${unknown} of ${name} to naming.ts.`);
  const base = Object.fromEntries(
    names.filter((each) => each in samples).map((each) => [each, samples[each]]),
  );
  // A tool that works on one todo would refuse a call that names only its parent.
  const needsId = 'id' in properties;
  const named = names
    .filter((each) => each in ids && (!needsId || /^ids?$/.test(each)))
    .map((each) => ({ ...base, [each]: ids[each] }));
  const startsWork = 'prompt' in base;
  return needsId || startsWork || required.some((each) => each in ids) ? named : [...named, base];
}

function bodiesFor({ ids }) {
  const [session_id, thread_id] = [ids.session, ids.thread];
  const parameters = { prompt: 'say hello' };
  const input = { content: [{ text: 'Hello' }] };
  return {
    'POST /runs': [
      { type: 'resume_session', session_id, parameters },
      { type: 'start_session', parent_session_id: session_id, parameters },
    ],
    'POST /sessions/wait': [{ session_ids: [session_id], timeout_seconds: 0 }],
    'POST /jobs': ['inspect', 'changes', 'merge', 'publish', 'discard'].map((kind) => ({
      kind,
      session_id,
      session_ids: [session_id],
    })),
    'POST /chat/stream': [{ message: 'Hello', thread_id }],
    'POST /chat/turns': [{ message: 'Hello', thread_id }],
    'POST /chatkit': [
      'threads.get_by_id',
      'threads.add_user_message',
      'threads.update',
      'items.list',
      'threads.delete',
    ].map((type) => ({ type, params: { thread_id, input, title: 'A title' } })),
  };
}

export function requestsNaming(route, person) {
  const { ids } = person;
  const kind = /(\w+)s\/(:id|\{id\})/.exec(route)?.[1];
  if (kind && !(kind in ids)) throw new Error(`Add a ${kind} to work.ts, for ${route}.`);
  if (kind)
    return [
      {
        route: route.replace(/:id|\{id\}/, ids[kind]),
        body: { approval: { approved: true }, thread: { title: 'A title' } }[kind] ?? { allow: true },
      },
    ];
  const bodies = bodiesFor(person)[route];
  if (bodies) return bodies.map((body) => ({ route, body }));
  const isFiltered = ['GET /runs', 'GET /sse/sessions'].includes(route);
  return [{ route }, ...(isFiltered ? [{ route: `${route}?session_id=${ids.session}` }] : [])];
}
