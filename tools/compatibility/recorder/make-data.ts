import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { startBin, temporaryFolder } from '@quarterdeck/testing';
import { type Build, withCleanup } from '../src/build.js';
import { withSqlite } from '../src/data/databases.js';
import { HOME, type Installation } from '../src/data/installation.js';
import { type Assistant, type Call, Programs } from '../src/data/programs.js';
import { KEYED_RUN, SESSIONS } from '../src/data/use-sessions.js';
import { chat, chatKit, deleting } from '../src/data/use-threads.js';
import type { Api } from '../src/http.js';
import { filesIn } from '../src/releases.js';

/** What a user writes by hand, besides the release's example blueprints. */
const SETTINGS = {
  [`${HOME}/.env`]: `# Written by hand.
export TZ="Europe/Berlin"
DATABASE_URL={{database}}
RUNNER_HOSTNAME='build-host' # The system's name may change.
RUNNER_PROJECT_DIR=~/project
AGENT_ORCHESTRATOR_IDLE_SECONDS=30
CODER_SESSION_TOKEN=op://Quarterdeck/Coder/token
PASSED_ON="Grüße aus der Datei"
`,
  [`${HOME}/profiles.json`]: `{
  // The first is the default.
  "first": { "command": "'{{node}}' '{{agent}}' '{{root}}/conversations'", "description": "The scripted agent" },
  "second": {
    "command": ["{{node}}", "{{agent}}", "{{root}}/conversations"],
    "description": "The same, with settings",
    "env": { "GREETING": "Ahoy" },
    "pass_env": ["PASSED_ON"],
    "mode": "default",
  },
}
`,
  [`${HOME}/agents/retired/agent.json`]: '{ "name": "retired", "description": "No longer in use." }\n',
  [`${HOME}/agents/retired/.disabled`]: '',
};

// Due dates lie far from today, so that `overdue` never changes.
const TODOS = [
  { title: 'Call Frau Müller', due_date: '2020-03-01', priority: 'high', tags: ['Home', 'Büro'] },
  {
    title: '寿司を買う 🍣',
    description: 'Two lines:\n"quoted", it\'s 100% \\ fine',
    due_date: '2099-07-01T09:30',
  },
  { title: 'ärger with the boiler', priority: 'low', tags: ['home', 'a,b'] },
  { title: 'Book the ferry', due_date: '2099-01-15T18:00', time_zone: 'America/New_York', tags: ['travel'] },
  { title: 'Renew the mooring', description: 'Ask Müller first', due_date: '2020-06-01T12:00:00Z' },
  { title: 'Zip the sail bag', priority: 'high' },
  { title: 'Completed, then deleted', tags: ['home'], due_date: '2019-12-31' },
  ...['Spare one', 'Spare two', 'Spare three'].map((title) => ({ title })),
];

const FOREIGN_TODOS = `
  create table todos (id, title, description, due_date, priority, tags, status, created_at, updated_at);
  insert into todos values (7, 'Imported', 'From another list', null, 'low', '["old"]', 'active',
    '2018-01-01T00:00:00Z', '2018-02-01T00:00:00Z')`;

async function makeTodos({ build, installation }: Programs, call: Call): Promise<void> {
  for (const todo of TODOS) await call('create_todo', todo);
  await call('update_todo', { ids: [4, 7], status: 'completed' });
  await call('update_todo', { id: 5, status: 'archived' });
  await call('delete_todo', { id: 7 });
  const foreign = path.join(temporaryFolder(), 'foreign.db');
  await withSqlite(foreign, (db) => db.exec(FOREIGN_TODOS));
  const { status, stderr } = await build.run('todo-mcp', ['import', foreign], installation.env(build));
  if (status !== 0) throw new Error(stderr);
}

async function makeThreads({ api, stop }: Assistant): Promise<void> {
  const calls = [
    ['create_todo', { title: 'Café für später', tags: ['chat'] }],
    ['update_todo', { id: 999, title: 'Missing' }],
  ];
  await chat(api, { thread_id: 'tools', message: JSON.stringify(calls) });
  await chat(api, { thread_id: 'tools', message: 'Danke schön, 谢谢 👍' });
  await chat(api, { thread_id: 'approvals', message: deleting(8, 9, 10) }, false);
  await chat(api, { thread_id: 'approvals', message: deleting(8, 9, 10) }, true);
  await chat(api, { thread_id: 'failure', message: 'fail' });
  await chatKit(api, 'Begun in ChatKit');
  // The assistant is stopped while this approval is open.
  const events = api.events('POST /chat/stream', { thread_id: 'unanswered', message: deleting(1, 2, 3) });
  for await (const { event } of events) {
    if (event !== 'approval_required') continue;
    await stop();
    break;
  }
}

async function until(isDone: () => boolean | Promise<boolean>): Promise<void> {
  const signal = AbortSignal.timeout(60_000);
  while (!(await isDone())) await delay(50, undefined, { signal });
}

const start = (api: Api, prompt: string, more: object): Promise<{ run_id: string; session_id: string }> =>
  api.json('POST /runs', { type: 'start_session', agent_name: 'worker', parameters: { prompt }, ...more });

const untilRunning = (api: Api, runId: string): Promise<void> =>
  until(async () => {
    const { session_id } = await api.json<{ session_id: string }>(`GET /runs/${runId}`);
    const { events } = await api.json<{ events: { role?: string }[] }>(`GET /sessions/${session_id}/events`);
    return events.some(({ role }) => role === 'user');
  });

async function makeSessions(programs: Programs): Promise<void> {
  const { call, api } = await programs.orchestrator();
  const project_dir = programs.installation.project;
  const settle = (): Promise<void> =>
    until(async () => {
      const { runs } = await api.json<{ runs: { completed_at: string | null }[] }>('GET /runs');
      return runs.every(({ completed_at }) => completed_at);
    });
  const toolCall = { sessionUpdate: 'tool_call', toolCallId: 'a', title: 'Read the chart', kind: 'read' };
  const steps = [
    `update ${JSON.stringify({ ...toolCall, status: 'completed', rawInput: { page: 1 }, rawOutput: 'Tiefe: 4 m' })}`,
    `ask ${JSON.stringify({ kind: 'execute', title: 'make publish', rawInput: { command: 'make publish' } })}`,
    "say Grüße, 世界 🌊: it's done.",
  ];
  await start(api, steps.join('\n'), { session_id: SESSIONS.conversation, project_dir });
  await settle();
  await call('resume_agent_session', { session_id: SESSIONS.conversation, prompt: 'say A second turn.' });
  await start(api, 'write notes.txt Öl prüfen', {
    session_id: SESSIONS.worktree,
    project_dir,
    worktree: true,
  });
  await api.json('POST /runs', KEYED_RUN);
  await settle();

  const child = { agent_name: 'worker', prompt: 'say From the child.', mode: 'async_callback' };
  for (const args of [
    { agent_name: 'worker', prompt: 'say Nothing changed.', worktree: true },
    { agent_name: 'second', prompt: 'fail The anchor is stuck.' },
    { agent_name: 'find-text', parameters: { text: 'boats' } },
    { agent_name: 'lead', prompt: `call orchestrator start_agent_session ${JSON.stringify(child)}` },
  ]) {
    await call('start_agent_session', { project_dir, ...args }, true);
    await settle();
  }
  const stopped = await start(api, 'sleep 60', { project_dir });
  await untilRunning(api, stopped.run_id);
  await call('stop_agent_session', { session_id: stopped.session_id });
  await settle();
  await start(api, 'Train it.', { session_id: SESSIONS.queued, additional_demands: { tags: ['gpu'] } });
}

/** Kills the coordinator during a run, and the runner once the result is in its folder. */
async function leaveUnreported(programs: Programs): Promise<void> {
  const { build, installation, cleanup } = programs;
  const { api, kill } = await programs.coordinator();
  const env = { ...installation.env(build), AGENT_ORCHESTRATOR_API_URL: api.origin };
  const runner = startBin(build.script('orchestrator-mcp'), ['runner'], env);
  cleanup(() => runner.stop('SIGKILL'));
  const signal = path.join(installation.root, 'go');
  const { run_id } = await start(api, `wait ${signal}\nsay Late, but whole.`, {
    session_id: SESSIONS.unreported,
  });
  await untilRunning(api, run_id);
  await kill();
  fs.writeFileSync(signal, '');
  await until(() => filesIn(installation.home).some((file) => file.endsWith(`report-${run_id}.json`)));
  fs.rmSync(signal);
}

/** Fills an installation by using the release's own bins. */
export async function makeData(build: Build, installation: Installation): Promise<void> {
  fs.cpSync(path.join(build.root, 'examples/orchestrator'), installation.home, { recursive: true });
  installation.write(SETTINGS);
  const stage = (work: (programs: Programs) => Promise<void>): Promise<void> =>
    withCleanup((cleanup) => work(new Programs(build, installation, cleanup)));
  await stage(async (programs) => {
    const todo = await programs.todo();
    await makeTodos(programs, todo.call);
    await makeThreads(await programs.assistant(todo.url));
  });
  await stage(makeSessions);
  await stage(leaveUnreported);
}
