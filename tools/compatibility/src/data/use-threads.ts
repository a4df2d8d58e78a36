import { on, once } from 'node:events';
import { WebSocket } from 'ws';
import { Api, type ServerEvent } from '../http.js';
import type { Answers } from './answers.js';
import type { Assistant } from './programs.js';

interface Page {
  data: { id: string }[];
  after: string | null;
}

/** A message for the scripted model. More than two deletions in a turn need an approval. */
export const deleting = (...ids: number[]): string => JSON.stringify([['delete_todo', { ids }]]);

/** A whole turn, in which each approval is answered with `approved`. */
export async function chat(api: Api, body: object, approved = true): Promise<ServerEvent[]> {
  const events: ServerEvent[] = [];
  for await (const event of api.events('POST /chat/stream', body)) {
    events.push(event);
    if (event.event === 'approval_required')
      await api.json(`POST /chat/approvals/${String(event.data.approval_id)}`, { approved });
  }
  return events;
}

export async function chatKit(api: Api, text: string): Promise<ServerEvent[]> {
  const events: ServerEvent[] = [];
  const params = { input: { content: [{ type: 'input_text', text }] } };
  for await (const event of api.events('POST /chatkit', { type: 'threads.create', params }))
    events.push(event);
  return events;
}

/** Sends plain text, then a body whose approval is refused, then one that is cancelled while it waits. */
async function useSocket({ origin, token }: Api, answers: Answers): Promise<void> {
  const socket = new WebSocket(`${origin.replace('http', 'ws')}/ws/chat`, ['bearer', token]);
  const frames = on(socket, 'message', { signal: AbortSignal.timeout(40_000) });
  await once(socket, 'open');
  const send = (frame: object): void => socket.send(JSON.stringify(frame));
  const successes: unknown[] = [];
  socket.send('Hello');
  for await (const [frame] of frames) {
    const { event, data } = JSON.parse(String(frame)) as ServerEvent;
    answers.noteFields(`socket event ${event}`, data);
    if (event === 'approval_required')
      send(
        successes.length === 1
          ? { type: 'approval', approval_id: data.approval_id, approved: false }
          : { type: 'cancel' },
      );
    if (event !== 'done') continue;
    if (successes.push(data.success) === 3) break;
    send({ message: deleting(1, 2, 3) });
  }
  socket.close();
  answers.noteValue('success of the turns on a socket', successes);
}

async function readThreads(api: Api, answers: Answers): Promise<string[]> {
  const page = await api.json<Page>('GET /threads');
  answers.noteValue('GET /threads', page);
  const { after } = await api.json<Page>('GET /threads?limit=2');
  const rest = await api.json<Page>(`GET /threads?after=${encodeURIComponent(after!)}`);
  answers.noteValue('the threads after the first two', rest.data);
  answers.noteValue('ChatKit threads', await api.json('POST /chatkit', { type: 'threads.list', params: {} }));
  const ids = page.data.map(({ id }) => id);
  for (const id of ids) answers.noteValue(`thread ${id}`, await api.json(`GET /threads/${id}`));
  for (const type of ['threads.get_by_id', 'items.list'])
    answers.noteValue(
      `ChatKit ${type}`,
      await api.json('POST /chatkit', { type, params: { thread_id: ids[0] } }),
    );
  return ids;
}

/** Reads every recorded thread, continues each, and uses the rest of the assistant's API. */
export async function useThreads({ api, model }: Assistant, answers: Answers): Promise<void> {
  const ids = await readThreads(api, answers);
  for (const thread_id of ids) {
    const events = await chat(api, {
      message: 'Go on',
      thread_id,
      request_id: 'r1',
      time_zone: 'Asia/Tokyo',
    });
    const { data } = events.at(-1)!;
    const { items } = await api.json<{ items: object[] }>(`GET /threads/${thread_id}`);
    // Only the model is shown a call's signature and full output.
    const history = model.requests
      .at(-1)!
      .messages.filter((one) => one.tool_calls ?? /user|tool/.test(one.role));
    const done = { ...data, model: undefined };
    answers.noteValue(`continued ${thread_id}`, { done, history, item_count: items.length });
  }

  for (const message of [deleting(4, 5, 6), 'fail'])
    for (const { event, data } of await chat(api, { message })) answers.noteFields(`event ${event}`, data);
  for (const { data } of await chatKit(api, 'Hello'))
    answers.noteFields(`ChatKit ${String(data.type)}`, data);
  await useSocket(api, answers);

  const { token } = await api.json<{ token: string }>('POST /auth/session', { code: api.token });
  const browser = new Api(api.origin, token);
  for (const route of ['GET /health', 'GET /api/status'])
    answers.noteFields(`assistant ${route}`, await browser.json(route));
  answers.noteFields('a board call', await browser.json('POST /api/tools/todo-mcp/list_todos', { limit: 1 }));
  answers.noteValue('deleted thread', await api.reply(`DELETE /threads/${ids[0]}`));
  const { status, body } = await api.reply<{ error_code: string }>(`GET /threads/${ids[0]}`);
  answers.noteValue('missing thread', { status, error_code: body.error_code });
  answers.noteFields('missing thread', body);
}
