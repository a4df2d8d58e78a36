import { onTestFinished } from 'vitest';
import { startSimulator } from '../src/index.js';

export const say = (text, more = {}) => ({ content: [{ type: 'text', text }], ...more });

/** A simulator in which time passes only on `settle()`, with a client for it. */
export async function open(options = {}) {
  const sim = await startSimulator({ buildMs: Infinity, answerMs: Infinity, ...options });
  onTestFinished(sim.close);
  const call = async (method, path, body, headers = { 'coder-session-token': sim.token }) => {
    const url = sim.url + (/^\/(api|@)/.test(path) ? path : `/api/v2${path}`);
    const response = await fetch(url, {
      method,
      headers,
      redirect: 'manual',
      body: body ? JSON.stringify(body) : undefined,
    });
    const text = await response.text();
    return {
      status: response.status,
      headers: response.headers,
      text,
      body: response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : text,
    };
  };
  const [chats] = sim.deployment.offers.chats.map((prefix) => `${prefix}/chats`);
  const [template] = sim.deployment.templates;
  return {
    ...sim,
    call,
    get: async (path) => (await call('GET', path)).body,
    status: async (...request) => (await call(...request)).status,
    template,
    /** Where this generation serves chats. */
    chats,
    createChat: (more) =>
      call('POST', chats, say('first', { organization_id: template.organization.id, ...more })),
  };
}
