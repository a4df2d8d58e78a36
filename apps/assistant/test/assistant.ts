import { once } from 'node:events';
import { TokenStore } from '@quarterdeck/auth/tokens';
import { createContext, Settings } from '@quarterdeck/base';
import { withCommonSettings } from '@quarterdeck/mcp-core';
import { cleanEnvironment, startScriptedModel } from '@quarterdeck/testing';
import { expect, onTestFinished } from 'vitest';
import WebSocket from 'ws';
import { startAssistant } from '../src/assistant.js';
import { SETTING_SPECS } from '../src/settings.js';
import { sharedTodosFor } from './shared-todos.js';
import { TOKEN } from './token.js';

export { TOKEN };

/** The model calls these tools for a new message, and then repeats what the last one said. */
export const calling =
  (...calls) =>
  ({ last }) =>
    last.role === 'tool' ? last.content : { calls };

export const never = () => new Promise(() => {});

export async function* eventsOf(response) {
  let rest = '';
  for await (const text of response.body.pipeThrough(new TextDecoderStream())) {
    const frames = (rest + text).split('\n\n');
    rest = frames.pop();
    for (const frame of frames)
      yield { event: /^event: (.*)/.exec(frame)?.[1], data: JSON.parse(/^data: (.*)/m.exec(frame)[1]) };
  }
}

export async function socketTo(
  url,
  options = { headers: { authorization: `Bearer ${TOKEN}` } },
  protocols = [],
) {
  const socket = new WebSocket(`${url.replace('http', 'ws')}/ws/chat`, protocols, options);
  const frames = [];
  socket.on('message', (data) => frames.push(JSON.parse(data)));
  await once(socket, 'open');
  onTestFinished(() => socket.close());
  const next = async (name) => {
    await expect.poll(() => frames.some(({ event }) => event === name)).toBe(true);
    return frames.splice(0, frames.findIndex(({ event }) => event === name) + 1).at(-1).data;
  };
  return {
    socket,
    next,
    send: (frame) => socket.send(typeof frame === 'string' ? frame : JSON.stringify(frame)),
  };
}

export function clientOf(url, token = TOKEN) {
  const request = (path, body?, init = {}) =>
    fetch(url + path, {
      method: body === undefined ? 'GET' : 'POST',
      body: JSON.stringify(body),
      ...init,
      headers: { authorization: `Bearer ${token}`, ...init.headers },
    });
  const json = async (path, body?) => (await request(path, body)).json();
  return {
    request,
    json,
    tool: (name, args = {}, server = 'todo-mcp') => json(`/api/tools/${server}/${name}`, args),
    /** A whole turn. `onApproval` gives the answer to each question. */
    async chat(body, onApproval?) {
      const response = await request('/chat/stream', typeof body === 'string' ? { message: body } : body);
      const events = [];
      for await (const event of eventsOf(response)) {
        events.push(event);
        if (event.event === 'approval_required')
          await request(`/chat/approvals/${event.data.approval_id}`, {
            approved: await onApproval(event.data),
          });
      }
      const all = (name) => events.filter(({ event }) => event === name).map(({ data }) => data);
      return { response, events, all, done: events.at(-1).data, error: all('error')[0] };
    },
  };
}

export const settingsOf = (env) =>
  new Settings({ program: 'quarterdeck-assistant', specs: withCommonSettings(SETTING_SPECS), env });

/** The assistant in this process, with the built servers and a scripted model. */
export async function openAssistant(script = () => 'Hello there.', more = {}) {
  const model = await startScriptedModel(script);
  onTestFinished(model.close);
  const quick = { GEMINI_RETRY_DELAY: '0.01', MCP_RETRY_DELAY: '0.01', MCP_SERVER_TIMEOUT: '30' };
  const env = cleanEnvironment({
    ...model.env,
    ...quick,
    APP_PORT: '0',
    MCP_AUTH_TOKEN: TOKEN,
    TZ: 'Europe/Berlin',
    ...sharedTodosFor(more),
    ...more,
  });
  const logs = [];
  const log = { write: (line) => logs.push(line) };
  const settings = settingsOf(env);
  const assistant = await startAssistant(createContext(settings, log), {
    auth: true,
    childLog: log,
  });
  let closing;
  const close = () => (closing ??= assistant.close());
  onTestFinished(close);
  const logged = (msg) => logs.map((line) => JSON.parse(line)).filter((line) => line.msg === msg);
  const withTokens = async (work) => {
    const store = await TokenStore.open(settings);
    return work(store).finally(() => store.close());
  };
  return {
    ...assistant,
    ...clientOf(assistant.url),
    close,
    model,
    env,
    logs,
    logged,
    /** A client with a new named token. `more` may give another `owner`, or `expires_at`. */
    async person(name, scopes, more = {}) {
      const { token } = await withTokens((store) =>
        store.create({ name, owner: name, scopes, expires_at: null, ...more }),
      );
      const revoke = () => withTokens((store) => store.revoke(name));
      return { token, revoke, ...clientOf(assistant.url, token) };
    },
  };
}
