import { type Authenticate, authenticationFor } from '@quarterdeck/auth';
import { type ServiceContext, type TextSink, TIME_ZONE_SETTING } from '@quarterdeck/base';
import { listen } from '@quarterdeck/http/server';
import { Approvals } from './chat/approvals.js';
import { Chat } from './chat/chat.js';
import { createApp } from './http/app.js';
import { Door } from './http/door.js';
import { Metrics } from './http/metrics.js';
import { serveSockets } from './http/socket.js';
import { Gemini } from './model/gemini.js';
import { Servers } from './servers/servers.js';
import { milliseconds } from './settings.js';
import { Threads } from './threads/threads.js';

/** What the routes work with. */
export interface Parts extends ServiceContext {
  timeZone: string;
  door: Door;
  chat: Chat;
  approvals: Approvals;
  gemini: Gemini;
  servers: Servers;
  threads: Threads;
  metrics: Metrics;
}

interface Assistant {
  url: string;
  /** Opens the page and signs the browser in. */
  link: string;
  close(): Promise<void>;
}

/** Reads every setting, and starts nothing. */
export function assemble(
  context: ServiceContext,
  childLog: TextSink,
  authenticate: (host: string) => Authenticate,
): Parts & { host: string; port: number } {
  const { settings } = context;
  if (settings.problem) throw settings.problem;
  const host = settings.require('APP_HOST');
  const port = settings.number('APP_PORT', { min: 0, max: 65_535, integer: true });
  const shared = {
    ...context,
    timeZone: settings.get(TIME_ZONE_SETTING),
    gemini: new Gemini(settings),
    servers: new Servers(context, childLog),
    threads: new Threads(settings),
    approvals: new Approvals(milliseconds(settings, 'ASSISTANT_APPROVAL_TIMEOUT')),
    metrics: new Metrics(),
  };
  return {
    ...shared,
    host,
    port,
    door: new Door(settings, host, authenticate(host)),
    chat: new Chat(shared),
  };
}

export async function startAssistant(
  context: ServiceContext,
  { auth, childLog }: { auth: boolean; childLog: TextSink },
): Promise<Assistant> {
  const parts = assemble(context, childLog, (host) => authenticationFor(context, { host, auth }));
  const { host, port, door, servers, threads, gemini } = parts;
  const listener = await listen(createApp(parts).fetch, { host, port });
  const closeSockets = serveSockets(listener.server, parts);
  servers.start();
  return {
    url: listener.origin,
    link: door.linkTo(listener.origin),
    async close() {
      await listener.close(parts.chat.close().then(closeSockets));
      await Promise.all([servers.close(), threads.close(), gemini.close()]);
    },
  };
}
