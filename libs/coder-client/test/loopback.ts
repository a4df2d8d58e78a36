import { serveHandlers } from '@quarterdeck/testing';
import { onTestFinished } from 'vitest';
import { Chats } from '../src/chats.js';
import { CoderClient } from '../src/index.js';
import { Tasks } from '../src/tasks.js';
import { Transport } from '../src/transport.js';

/** A client on these handlers, for the length of one test. */
export async function coderWith(handlers, options = {}) {
  const server = await serveHandlers(...handlers);
  const settings = { url: server.url, token: 'test-token', ...options };
  const coder = new CoderClient(settings);
  const transport = new Transport(settings);
  onTestFinished(async () => void (await Promise.all([coder.close(), transport.close(), server.close()])));
  const chats = new Chats(transport, '/api/v2/chats');
  const tasks = new Tasks(transport, '/api/experimental/tasks');
  return { coder, transport, chats, tasks, requests: server.requests };
}
