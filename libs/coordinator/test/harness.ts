import { randomUUID } from 'node:crypto';
import { NO_AUTHENTICATION, ON_BEHALF_HEADER, onBehalfOf, type Principal } from '@quarterdeck/auth';
import { createContext, type ServiceContext, Settings } from '@quarterdeck/base';
import {
  type AgentRequest,
  API_LEVEL,
  type ClaimedJob,
  type ClaimedRun,
  type Job,
  newId,
  type PollReply,
  type Run,
  type RunAccepted,
  type Session,
  type SessionEvent,
  type Worktree,
} from '@quarterdeck/coordinator-protocol';
import { startPostgres, temporaryFolder, type TestPostgres } from '@quarterdeck/testing';
import { afterAll, describe, expect, onTestFinished } from 'vitest';
import {
  type Coordinator,
  COORDINATOR_SERVER_SETTINGS,
  coordinatorAuthentication,
  type CoordinatorOptions,
  startCoordinator,
} from '../src/index.js';
import { databaseLender } from './databases.js';

export interface Reply<Body> {
  status: number;
  body: Body;
  headers: Headers;
}

type Env = Record<string, string>;
/** With `checksTokens` it accepts what a real one does. */
type Options = Partial<CoordinatorOptions> & { checksTokens?: boolean };

/** Plain HTTP calls, with shortcuts for the common ones. */
export class Api {
  constructor(
    readonly url: string,
    readonly token?: string,
    private readonly headers: Record<string, string> = {},
  ) {}

  as(token: string | undefined): Api {
    return new Api(this.url, token);
  }

  onBehalfOf(user: Principal): Api {
    return new Api(this.url, this.token, { [ON_BEHALF_HEADER]: onBehalfOf(user) });
  }

  async call<Body = Record<string, unknown>>(
    method: string,
    path: string,
    body?: unknown,
  ): Promise<Reply<Body>> {
    const response = await fetch(this.url + path, {
      method,
      headers: {
        ...this.headers,
        ...(this.token !== undefined && { authorization: `Bearer ${this.token}` }),
      },
      body: body === undefined ? undefined : JSON.stringify(body),
    });
    const text = await response.text();
    return {
      status: response.status,
      headers: response.headers,
      body: (text ? JSON.parse(text) : null) as Body,
    };
  }

  /** The body of a reply that must be a success. */
  async ok<Body = Record<string, unknown>>(method: string, path: string, body?: unknown): Promise<Body> {
    const reply = await this.call<Body>(method, path, body);
    if (reply.status >= 300)
      throw new Error(`${method} ${path}: ${reply.status} ${JSON.stringify(reply.body)}`);
    return reply.body;
  }

  tryStart(fields: object = {}): Promise<Reply<RunAccepted>> {
    return this.call('POST', '/runs', { type: 'start_session', parameters: { prompt: 'Work' }, ...fields });
  }

  start(fields: object = {}): Promise<RunAccepted> {
    return this.ok('POST', '/runs', { type: 'start_session', parameters: { prompt: 'Work' }, ...fields });
  }

  resume(session_id: string, fields: object = {}): Promise<RunAccepted> {
    return this.start({ type: 'resume_session', session_id, ...fields });
  }

  run(runId: string, waitSeconds = 0): Promise<Run> {
    return this.ok('GET', `/runs/${runId}?wait=${waitSeconds}`);
  }

  async runs(sessionId = ''): Promise<Run[]> {
    return (await this.ok<{ runs: Run[] }>('GET', `/runs?session_id=${sessionId}`)).runs;
  }

  async session(sessionId: string): Promise<Session> {
    return (await this.ok<{ session: Session }>('GET', `/sessions/${sessionId}`)).session;
  }

  async events(sessionId: string): Promise<SessionEvent[]> {
    return (await this.ok<{ events: SessionEvent[] }>('GET', `/sessions/${sessionId}/events?limit=1000`))
      .events;
  }

  async wait(session_ids: string[], fields: object = {}): Promise<Session[]> {
    const body = { session_ids, timeout_seconds: 600, ...fields };
    return (await this.ok<{ sessions: Session[] }>('POST', '/sessions/wait', body)).sessions;
  }

  async request({ request_id }: { request_id: string }, waitSeconds = 0): Promise<AgentRequest> {
    return (await this.ok<{ request: AgentRequest }>('GET', `/requests/${request_id}?wait=${waitSeconds}`))
      .request;
  }

  answer({ request_id }: { request_id: string }, answer: object): Promise<Reply<unknown>> {
    return this.call('POST', `/requests/${request_id}/answer`, answer);
  }

  tryJob(request: object, waitSeconds = 0): Promise<Reply<unknown>> {
    return this.call('POST', `/jobs?wait=${waitSeconds}`, request);
  }

  async createJob(request: object, waitSeconds = 0): Promise<Job> {
    return (await this.ok<{ job: Job }>('POST', `/jobs?wait=${waitSeconds}`, request)).job;
  }

  async job({ job_id }: { job_id: string }, waitSeconds = 0): Promise<Job> {
    return (await this.ok<{ job: Job }>('GET', `/jobs/${job_id}?wait=${waitSeconds}`)).job;
  }

  /** Registers as our own runner does. Pass `instance_id: null` for one that knows none of our additions. */
  async runner(fields: object = {}): Promise<FakeRunner> {
    const { runner_id } = await this.ok<{ runner_id: string }>('POST', '/runner/register', {
      hostname: 'host-a',
      project_dir: '/srv/project',
      executor_profile: 'default',
      executor: { type: 'autonomous' },
      instance_id: randomUUID(),
      api_level: API_LEVEL,
      ...fields,
    });
    return new FakeRunner(this, runner_id);
  }
}

/** Matches the reply to a call that was refused with this code, and with these words in its message. */
export const refusal = (code: string, words = ''): object => ({
  body: { error: { code, message: expect.stringContaining(words) } },
});

export const worktreeOf = (sessionId: string, fields: Partial<Worktree> = {}): Worktree => ({
  path: `/home/worktrees/${sessionId}`,
  branch: `quarterdeck/${sessionId}`,
  base: 'c0ffee',
  changed_files: ['a.ts'],
  removed: false,
  ...fields,
});

export class FakeRunner {
  constructor(
    private readonly api: Api,
    readonly id: string,
  ) {}

  /** Null when the poll's time runs out. */
  poll(): Promise<PollReply | null> {
    return this.api.ok('GET', `/runner/runs?runner_id=${this.id}`);
  }

  async claim(): Promise<ClaimedRun> {
    for (;;) {
      const run = (await this.poll())?.run;
      if (run) return run;
    }
  }

  /** Claims the next run and starts it. */
  async begin(): Promise<ClaimedRun> {
    const run = await this.claim();
    await this.api.ok('POST', `/runner/runs/${run.run_id}/started`, { runner_id: this.id });
    return run;
  }

  /** Begins the next run, and tells of its worktree. */
  async beginInWorktree(): Promise<ClaimedRun> {
    const run = await this.begin();
    const opened = { runner_id: this.id, worktree: worktreeOf(run.session_id), project_dir: '/srv/project' };
    await this.api.ok('POST', `/runner/runs/${run.run_id}/worktree`, opened);
    return run;
  }

  async claimJob(): Promise<ClaimedJob> {
    for (;;) {
      const job = (await this.poll())?.job;
      if (job) return job;
    }
  }

  /** Claims the next job and says that it runs. */
  async beginJob(): Promise<ClaimedJob> {
    const job = await this.claimJob();
    await this.api.ok('POST', `/runner/jobs/${job.job_id}`, { runner_id: this.id, status: 'running' });
    return job;
  }

  reportJob({ job_id }: { job_id: string }, status: string, fields: object = {}): Promise<Reply<unknown>> {
    return this.api.call('POST', `/runner/jobs/${job_id}`, { runner_id: this.id, status, ...fields });
  }

  report({ run_id }: { run_id: string }, verb: string, fields: object = {}): Promise<Reply<unknown>> {
    return this.api.call('POST', `/runner/runs/${run_id}/${verb}`, { runner_id: this.id, ...fields });
  }

  tryAsk(run: { run_id: string }, fields: object = {}): Promise<Reply<unknown>> {
    const request = {
      request_id: newId('req'),
      kind: 'permission',
      summary: 'Run npm ci',
      subject: 'npm ci',
    };
    return this.report(run, 'requests', { ...request, ...fields });
  }

  async ask(run: { run_id: string }, fields: object = {}): Promise<AgentRequest> {
    const { status, body } = await this.tryAsk(run, fields);
    if (status !== 200) throw new Error(`${status} ${JSON.stringify(body)}`);
    return (body as { request: AgentRequest }).request;
  }

  async complete({ run_id }: { run_id: string }, text = 'Done', fields: object = {}): Promise<void> {
    const body = { runner_id: this.id, result: { result_text: text }, ...fields };
    await this.api.ok('POST', `/runner/runs/${run_id}/completed`, body);
  }
}

interface TestCoordinator {
  api: Api;
  coordinator: Coordinator;
  context: ServiceContext;
  auditLines: object[];
  /** Another coordinator on the same database. */
  another: (env?: Env) => Promise<TestCoordinator>;
}

export interface TestEngine {
  kind: 'sqlite' | 'postgres';
  /** A coordinator on an empty database, without authentication. It closes when the test ends. */
  start: (env?: Env, options?: Options) => Promise<TestCoordinator>;
  postgres: () => Promise<TestPostgres>;
}

async function startWith(env: Env, options: Options): Promise<TestCoordinator> {
  const settings = new Settings({
    program: 'test',
    specs: COORDINATOR_SERVER_SETTINGS,
    env,
    findDotenv: false,
  });
  const auditLines: object[] = [];
  const context = createContext(settings, {
    write: (line) =>
      line.includes('"msg":"audit"') ? auditLines.push(JSON.parse(line)) : process.stderr.write(line),
  });
  const coordinator = await startCoordinator(context, {
    host: '127.0.0.1',
    port: 0,
    authenticate: options.checksTokens ? coordinatorAuthentication(context) : NO_AUTHENTICATION,
    ...options,
  });
  onTestFinished(() => coordinator.close());
  const another = (more?: Env): Promise<TestCoordinator> => startWith({ ...env, ...more }, options);
  return { api: new Api(coordinator.url), coordinator, context, auditLines, another };
}

/** Declares the same tests for SQLite and for a real PostgreSQL. */
export function describeOnBothEngines(title: string, declare: (engine: TestEngine) => void): void {
  describe.each(['sqlite', 'postgres'] as const)(`${title} on %s`, (kind) => {
    let server: Promise<TestPostgres> | undefined;
    const postgres = (): Promise<TestPostgres> => (server ??= startPostgres());
    afterAll(async () => (await server)?.stop());
    const emptyDatabase = databaseLender(postgres);
    declare({
      kind,
      postgres,
      async start(env = {}, options = {}) {
        const url = env.ORCHESTRATOR_DATABASE_URL ?? (kind === 'postgres' ? await emptyDatabase() : '');
        const defaults = {
          QUARTERDECK_HOME: temporaryFolder(),
          RUNNER_POLL_TIMEOUT: '0.1',
          LOG_LEVEL: 'error',
        };
        return startWith({ ...defaults, ORCHESTRATOR_DATABASE_URL: url, ...env }, options);
      },
    });
  });
}
