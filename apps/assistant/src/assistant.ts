import { type Authenticate, authenticationFor, NO_AUTHENTICATION, type OAuth } from '@quarterdeck/auth';
import type { ServiceContext, Settings, TextSink } from '@quarterdeck/base';
import { listen } from '@quarterdeck/http/server';
import { Tracer } from '@quarterdeck/tracing';
import { Chat } from './chat/chat.js';
import { SavedAccess } from './chat/saved-access.js';
import { AssistantDatabase } from './database.js';
import { TodoCompletion } from './delegation/completion.js';
import { SendTodo } from './delegation/send-todo.js';
import { createApp } from './http/app.js';
import type { Dependencies } from './http/dependencies.js';
import { RequestGuard } from './http/request-guard.js';
import { serveSockets } from './http/socket.js';
import { InboxReader } from './inbox/inbox.js';
import { Metrics } from './metrics.js';
import { Gemini } from './model/gemini.js';
import { SharedReads } from './reads/shared-reads.js';
import { Rules } from './rules/rules.js';
import { Servers } from './servers/servers.js';
import type { Supervisor } from './servers/supervisor.js';
import { SETTINGS } from './settings.js';
import { assistantOAuth, pageClientFrom } from './sign-in/settings.js';
import { FollowUps } from './threads/follow-ups.js';
import { Threads } from './threads/threads.js';
import { Turns } from './threads/turns.js';

type WiredAssistant = Dependencies & { todoCompletion: TodoCompletion };

interface StartOptions {
  auth: boolean;
  /** Receives what the servers that it starts write to stderr. */
  childLog: TextSink;
  supervisor?: Supervisor;
}

interface WiringOptions extends Omit<StartOptions, 'auth'> {
  host: string;
  oauth: OAuth | undefined;
  authenticate: Authenticate;
}

interface RunningAssistant {
  url: string;
  /** Opens the page and signs the browser in. */
  link: string;
  close(): Promise<void>;
}

function addressIn(settings: Settings): { host: string; port: number } {
  if (settings.problem) throw settings.problem;
  return { host: settings.get(SETTINGS.host), port: settings.get(SETTINGS.port) };
}

/** Reads every setting and wires the services. It starts nothing. */
function wireAssistant(
  context: ServiceContext,
  { host, oauth, authenticate, childLog, supervisor }: WiringOptions,
): WiredAssistant {
  const { settings } = context;
  const database = new AssistantDatabase(settings);
  const shared = {
    ...context,
    timeZone: settings.get(SETTINGS.timeZone),
    gemini: new Gemini(context),
    servers: new Servers(context, childLog, supervisor),
    database,
    threads: new Threads(database),
    turns: new Turns(database),
    followUps: new FollowUps(database),
    access: new SavedAccess(authenticate, settings),
    metrics: new Metrics(),
    tracer: new Tracer(context, 'quarterdeck-assistant'),
  };
  const reads = new SharedReads();
  const inbox = new InboxReader(shared.servers, reads);
  shared.servers.addOwnTool(new SendTodo(shared.servers, settings));
  return {
    ...shared,
    reads,
    inbox,
    rules: new Rules({ ...shared, inbox }),
    todoCompletion: new TodoCompletion(shared),
    oauth,
    pageClient: pageClientFrom(settings, oauth),
    guard: new RequestGuard(settings, {
      host,
      oauth,
      authenticate,
      linkCode: supervisor?.linkCode,
      scopeNames: () => shared.servers.scopeNames(),
    }),
    chat: new Chat(shared),
  };
}

/** For `doctor`, the manifest and the reference. It throws if a setting is unusable, and creates no token file. */
export function wireForInspection(context: ServiceContext): WiredAssistant {
  const { host } = addressIn(context.settings);
  const oauth = assistantOAuth(context.settings);
  return wireAssistant(context, { host, oauth, authenticate: NO_AUTHENTICATION, childLog: { write() {} } });
}

export async function startAssistant(
  context: ServiceContext,
  { auth, ...options }: StartOptions,
): Promise<RunningAssistant> {
  const { host, port } = addressIn(context.settings);
  const oauth = auth ? assistantOAuth(context.settings) : undefined;
  const authenticate = authenticationFor(context, { host, auth, oauth });
  const wired = wireAssistant(context, { ...options, host, oauth, authenticate });
  const { guard, chat, servers, database, gemini, tracer } = wired;
  const listener = await listen(createApp(wired).fetch, { host, port });
  const closeSockets = serveSockets(listener.server, wired);
  servers.start();
  chat.start();
  const background = [wired.rules, wired.todoCompletion];
  for (const work of background) work.start();
  return {
    url: listener.origin,
    link: guard.linkTo(listener.origin),
    async close() {
      await Promise.all(background.map((work) => work.close()));
      wired.reads.close();
      await listener.close(chat.close().then(closeSockets));
      await Promise.all([servers.close(), database.close(), gemini.close(), guard.close(), tracer.close()]);
    },
  };
}
