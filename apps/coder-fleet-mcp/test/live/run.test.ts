import { Settings } from '@quarterdeck/base';
import { type Simulator, startSimulator, WORKSPACE_SECRET } from '@quarterdeck/coder-simulator';
import { withCommonSettings } from '@quarterdeck/mcp-core';
import { cleanEnvironment } from '@quarterdeck/testing';
import { test, type TestContext, vi } from 'vitest';
import { server } from '../../src/server.js';
import { fact } from './fact.js';
import { hasPassed, reportOf } from './report.js';
import { checkCoder } from './run.js';
import { scriptModel } from './scripted-model.js';
import type { Timing } from './test-agent.js';

// Several runs share one thread, so on a busy machine each takes many times as long as alone.
vi.setConfig({ testTimeout: 180_000 });

const QUICK: Timing = {
  budgetMs: 160_000,
  cleanUpMs: 10_000,
  buildMs: 20_000,
  turnMs: 20_000,
  quietMs: 60,
  pollMs: 30,
};
const PRIVATE = 'private words of the deployment';

interface Setup {
  options?: Parameters<typeof startSimulator>[0];
  timing?: Partial<Timing>;
  project?: string;
  prepare?: (coder: Simulator) => void;
  /** Changes the deployment just after the named check. */
  after?: Record<string, (coder: Simulator) => void>;
}

/** Every run also shows that the user's own agent is untouched, and that all output is fit for the public. */
async function runOn(
  { expect, onTestFinished }: TestContext,
  { options, timing, project = 'web-app', prepare, after }: Setup,
) {
  const coder = await startSimulator({ buildMs: 100, answerMs: 10, rateLimit: 100_000, ...options });
  onTestFinished(coder.close);
  const own = coder.seedAgent({ name: 'everyday', state: 'busy' });
  scriptModel(coder);
  prepare?.(coder);
  const env = cleanEnvironment({ CODER_URL: coder.url, CODER_SESSION_TOKEN: coder.token });
  const settings = new Settings({ program: server.name, specs: withCommonSettings(server.settings), env });
  const said: string[] = [];
  const say = (line: string): void => {
    said.push(line);
    after?.[line.split(':')[0] ?? '']?.(coder);
  };
  const findings = await checkCoder({
    settings,
    project,
    role: 'reviewer',
    timing: { ...QUICK, ...timing },
    say,
  });
  const report = reportOf(findings);
  const output = [...said, report].join('\n');
  for (const secret of [coder.token, new URL(coder.url).hostname, WORKSPACE_SECRET, PRIVATE])
    expect(output).not.toContain(secret);
  expect(output).not.toMatch(/\bdev\b|web.app|reviewer|everyday|sage-2|words of the model|[0-9a-f]{12}/i);
  const writes = coder.requests.filter(({ method }) => method !== 'GET');
  expect(
    writes.filter(({ path }) =>
      [own.workspace.id, own.chat?.id, own.workspace.task?.id].some((id) => id && path.includes(id)),
    ),
  ).toEqual([]);

  const named = (wanted: string): string[] =>
    findings.results.flatMap(({ name, outcome }) => (outcome === wanted ? name : []));
  const left = [
    ...coder.deployment.liveWorkspaces
      .filter((workspace) => workspace !== own.workspace)
      .map(({ name }) => name),
    ...[...coder.deployment.chats.values()]
      .filter((chat) => chat !== own.chat && !chat.archived)
      .map(() => 'a chat'),
  ];
  return {
    report,
    left,
    passed: hasPassed(findings),
    differs: named('differs'),
    notTried: named('not tried'),
  };
}

const NEED_CHATS = [
  ...['watch-socket', 'uncommitted-work', 'plan-mode', 'plan-mode-ends', 'cost', 'queue', 'clear-queue'],
  ...['sub-agent-is-work', 'sub-agent-is-cancelled', 'model-and-effort'],
];

test.concurrent.for([
  { generation: 'chats', role: 'member', notTried: ['chat-refusal'] },
  { generation: 'esr', role: 'owner', notTried: ['cost', 'model-and-effort', 'chat-refusal'] },
  { generation: 'esr', role: 'member', notTried: NEED_CHATS },
  { generation: 'tasks', role: 'owner', notTried: ['permission-and-models', ...NEED_CHATS, 'chat-refusal'] },
] as const)(
  'all that can be tried holds on $generation for the $role',
  async ({ notTried, ...options }, context) => {
    const run = await runOn(context, { options });
    context.expect(run, run.report).toMatchObject({ differs: [], notTried, left: [], passed: true });
    context.expect(run.report).toContain('Nothing is left');
  },
);

test.concurrent('exactly the broken assumptions differ', async (context) => {
  const run = await runOn(context, {
    prepare(coder) {
      coder.inject({ kind: 'status', status: 404, path: '/cost', message: PRIVATE, times: Infinity });
      coder.inject({ kind: 'status', status: 400, path: '/watch', times: Infinity });
      coder.inject({ kind: 'status', status: 400, path: '/stream/git', times: Infinity });
      // Coder says that it dropped the message, and keeps it.
      coder.inject({ kind: 'status', status: 200, method: 'DELETE', path: '/queue/' });
      // The chat ignores its system prompt.
      const { chats } = coder.deployment;
      const add = chats.set.bind(chats);
      chats.set = (id, chat) =>
        add(id, Object.defineProperty(chat, 'systemPrompt', { get: () => '', set() {} }));
      coder.settings.buildMs = 1000;
    },
    after: { 'tool-use-at-once': (coder) => (coder.settings.buildMs = 50) },
  });
  const differs = ['watch-socket', 'uncommitted-work', 'cost', 'tool-use-at-once', 'clear-queue'];
  context
    .expect(run, run.report)
    .toMatchObject({ differs, notTried: ['chat-refusal'], left: [], passed: false });
});

test.concurrent(
  'a chat that undoes a stop and replaces its workspace is found out and removed',
  async (context) => {
    const ignoreInterrupts = (suffix: string) => (coder: Simulator) => {
      const chat = [...coder.deployment.chats.values()].find(({ workspace }) =>
        workspace?.name.endsWith(suffix),
      )!;
      const interrupt = chat.interrupt.bind(chat);
      const { workspace } = chat;
      chat.interrupt = () => {
        chat.interrupt = interrupt;
        interrupt();
        // The turn comes back to life once the workspace has gone.
        const timer = setInterval(() => {
          if (workspace?.status !== 'stopped' && !workspace?.deleted) return;
          clearInterval(timer);
          chat.send('Go on');
        }, 5).unref();
      };
    };
    const run = await runOn(context, {
      timing: { quietMs: 200 },
      after: { 'model-and-effort': ignoreInterrupts('-b'), 'restart-keeps-role': ignoreInterrupts('-a') },
    });
    context
      .expect(run, run.report)
      .toMatchObject({ differs: ['delete-working', 'stop-stays-stopped'], left: [] });
  },
);

test.concurrent(
  'a permission check that creation contradicts differs, and its chat is archived',
  async (context) => {
    const run = await runOn(context, {
      options: { generation: 'esr' },
      // An empty list of models, on a Coder that has some.
      prepare: (coder) => {
        const { models } = coder.settings;
        coder.settings.models = [];
        coder.requests.push = (...seen) => {
          const isCreation = seen.some(({ method, path }) => method === 'POST' && path.endsWith('/chats'));
          if (isCreation) coder.settings.models = models;
          return Array.prototype.push.apply(coder.requests, seen);
        };
      },
    });
    context.expect(run, run.report).toMatchObject({ differs: ['chat-refusal'], left: [] });
  },
);

test.concurrent('what a model declines to do is not tried', async (context) => {
  const run = await runOn(context, {
    prepare: (coder) => (coder.settings.onTurn = undefined),
    options: { answerMs: 1 },
    timing: { quietMs: 200 },
  });
  context
    .expect(run.notTried, run.report)
    .toEqual(context.expect.arrayContaining(['sub-agent-is-work', 'sub-agent-is-cancelled', 'interrupt']));
  context.expect(run, run.report).toMatchObject({ differs: [], left: [] });
});

test.concurrent('a workspace that got no chat is removed', async (context) => {
  const run = await runOn(context, {
    prepare: (coder) =>
      coder.inject({
        kind: 'status',
        status: 500,
        method: 'POST',
        path: /chats$/,
        message: PRIVATE,
        times: 2,
      }),
  });
  context
    .expect(run, run.report)
    .toMatchObject({ differs: ['create-with-wait', 'create-at-once'], left: [], passed: false });
  context.expect(run.report).toContain('creating it failed: upstream, HTTP 500');
});

test.concurrent('a failed build ends only the checks of its own agent', async (context) => {
  const run = await runOn(context, {
    prepare({ deployment }) {
      deployment.buildFailure = ({ name, latest }) => ({
        error: name.endsWith('-a') && latest.transition === 'start' ? PRIVATE : undefined,
      });
    },
  });
  context.expect(run, run.report).toMatchObject({ differs: ['create-with-wait'], left: [] });
  context.expect(run.report).toMatch(/holds +stop-stays-stopped/);
});

test.concurrent(
  'when the time runs out the rest is not tried, and the agents are removed',
  async (context) => {
    const run = await runOn(context, {
      options: { answerMs: Infinity },
      timing: { budgetMs: 2500 },
      after: { 'Cleaning up.': (coder) => (coder.settings.answerMs = 10) },
    });
    context.expect(run, run.report).toMatchObject({ differs: [], left: [] });
    context.expect(run.report).toMatch(/not tried +delete-working +the time ran out/);
  },
);

test.concurrent('what cannot be removed is reported with its command, and fails the run', async (context) => {
  const run = await runOn(context, {
    options: { answerMs: Infinity },
    timing: { budgetMs: 2500 },
    after: {
      'Cleaning up.': (coder) => {
        coder.settings.answerMs = 10;
        coder.inject({
          kind: 'status',
          status: 403,
          method: 'POST',
          path: '/builds',
          message: PRIVATE,
          times: Infinity,
        });
      },
    },
  });
  context.expect(run, run.report).toMatchObject({ differs: [], passed: false });
  context.expect(run.report).toContain(`delete_agent ${run.left[0]} --force`);
});

test.concurrent('an unknown project is refused before anything is made', async (context) => {
  await context.expect(runOn(context, { project: 'nowhere' })).rejects.toMatchObject({ code: 'not_found' });
});

test('a fact shows no string but a known one', ({ expect }) => {
  expect(fact`${'idle'}, ${PRIVATE}, ${403}, ${true}, ${undefined}`.text).toBe('idle, other, 403, yes, none');
});
