import { type Authenticate, authenticationFor } from '@quarterdeck/auth';
import type { ServiceContext, TextSink } from '@quarterdeck/base';
import { listen } from '@quarterdeck/http/server';
import { Approvals } from './chat/approvals.js';
import { Chat } from './chat/chat.js';
import { createApp } from './http/app.js';
import type { Dependencies } from './http/dependencies.js';
import { RequestGuard } from './http/request-guard.js';
import { serveSockets } from './http/socket.js';
import { Metrics } from './metrics.js';
import { Gemini } from './model/gemini.js';
import { Servers } from './servers/servers.js';
import { SETTINGS } from './settings.js';
import { Threads } from './threads/threads.js';

type WiredAssistant = Dependencies & { host: string; port: number };

interface StartOptions {
  auth: boolean;
  /** Receives what the servers that it starts write to stderr. */
  childLog: TextSink;
  /** Replaces the check for the deployment's one token. */
  authenticate?: Authenticate;
}

interface RunningAssistant {
  url: string;
  /** Opens the page and signs the browser in. */
  link: string;
  close(): Promise<void>;
}

/** Reads every setting and wires the services. It starts nothing. */
export function wireAssistant(
  context: ServiceContext,
  childLog: TextSink,
  authenticationOn: (host: string) => Authenticate,
): WiredAssistant {
  const { settings } = context;
  if (settings.problem) throw settings.problem;
  const host = settings.get(SETTINGS.host);
  const port = settings.get(SETTINGS.port);
  const shared = {
    ...context,
    timeZone: settings.get(SETTINGS.timeZone),
    gemini: new Gemini(context),
    servers: new Servers(context, childLog),
    threads: new Threads(settings),
    approvals: new Approvals(settings.get(SETTINGS.approvalTimeoutMs)),
    metrics: new Metrics(),
  };
  return {
    ...shared,
    host,
    port,
    guard: new RequestGuard(settings, host, authenticationOn(host)),
    chat: new Chat(shared),
  };
}

export async function startAssistant(
  context: ServiceContext,
  { auth, childLog, authenticate }: StartOptions,
): Promise<RunningAssistant> {
  const wired = wireAssistant(
    context,
    childLog,
    (host) => authenticate ?? authenticationFor(context, { host, auth }),
  );
  const { host, port, guard, chat, servers, threads, gemini } = wired;
  const listener = await listen(createApp(wired).fetch, { host, port });
  const closeSockets = serveSockets(listener.server, wired);
  servers.start();
  return {
    url: listener.origin,
    link: guard.linkTo(listener.origin),
    async close() {
      await listener.close(chat.close().then(closeSockets));
      await Promise.all([servers.close(), threads.close(), gemini.close()]);
    },
  };
}
