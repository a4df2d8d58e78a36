import fs from 'node:fs';
import path from 'node:path';
import { Deadline, pollUntil } from '@quarterdeck/base';
import {
  freePort,
  type RunningBin,
  scriptedAgentCommand,
  startBin,
  startPostgres,
  temporaryFolder,
} from '@quarterdeck/testing';
import { onTestFinished } from 'vitest';

export type Role = 'coordinator' | 'runner' | 'postgres';

export interface Member {
  role: Role;
  /** A runner's id, which is the same after a restart. */
  runnerId?: string;
  start(): Promise<void>;
  kill(): Promise<unknown>;
}

export interface Cluster {
  members: Member[];
  /** Tries the coordinators in turn until one gives an answer that is no outage. */
  call(method: string, route: string, json?: object): Promise<any>;
  /** A name for each time that the script was executed. */
  executions(): string[];
  /** Every prompt that an agent's process was given. */
  prompts(): string[];
  /** What the processes should never have done: end by themselves, or log a fault of their own. */
  faults: string[];
}

const TOKEN = 'token-of-the-chaos-test';
const SCRIPT = `echo "$2" >> "\${0%/*}/executions"
sleep "$4"
echo "{\\"name\\": \\"$2\\"}"
`;

/** Two coordinators and three runners, as built bins, on a real PostgreSQL. */
export async function startCluster(): Promise<Cluster> {
  const postgres = await startPostgres();
  const bins: RunningBin[] = [];
  onTestFinished(async () => {
    await Promise.all(bins.map((bin) => bin.stop('SIGKILL')));
    await postgres.stop();
  });

  const folder = temporaryFolder();
  const files = {
    'agents/record/agent.json': JSON.stringify({
      name: 'record',
      description: 'Records',
      type: 'procedural',
      script: 'record',
    }),
    'scripts/record/script.json': JSON.stringify({
      name: 'record',
      description: 'Records',
      script_file: 'record.sh',
      parameters_schema: { type: 'object' },
    }),
    'scripts/record/record.sh': SCRIPT,
    'scripts/record/executions': '',
  };
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
  const conversations = temporaryFolder();
  const faults: string[] = [];

  function member(role: Role, args: string[], env: Record<string, string>, readyLine: string): Member {
    const ownEnv = { AGENT_ORCHESTRATOR_TOKEN: TOKEN, QUARTERDECK_HOME: temporaryFolder(), ...env };
    let current: RunningBin;
    const self: Member = {
      role,
      async start() {
        const bin = (current = startBin('orchestrator-mcp', [role, ...args], ownEnv));
        bins.push(bin);
        void bin.exited.then(() => bin.child.killed || faults.push(`A ${role} ended: ${bin.output.stderr}`));
        bin.child.stderr.on('data', (text: string) =>
          faults.push(...(text.match(/^.*"level":"error".*$/gm) ?? [])),
        );
        self.runnerId = (await bin.logLine(readyLine)).runner_id as string | undefined;
      },
      kill: () => current.stop('SIGKILL'),
    };
    return self;
  }

  const urls = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const shared = {
    ORCHESTRATOR_DATABASE_URL: await postgres.createDatabase(),
    AGENT_ORCHESTRATOR_AGENTS_DIR: path.join(folder, 'agents'),
    RUNNER_HEARTBEAT_INTERVAL: '1',
    RUN_CLAIM_TIMEOUT: '3',
  };
  const coordinators = urls.map((url) =>
    member('coordinator', ['--port', new URL(url).port], shared, 'listening'),
  );
  const runners = [urls, urls.toReversed(), urls].map((order) => {
    const env = {
      AGENT_ORCHESTRATOR_API_URL: order.join(','),
      AGENT_COMMAND: [...scriptedAgentCommand().slice(0, 2), conversations].join(' '),
      RUNNER_PROJECT_DIR: folder,
    };
    return member('runner', [], env, 'The runner is ready');
  });
  await Promise.all([...coordinators, ...runners].map((each) => each.start()));

  let turn = 0;
  async function attempt(
    method: string,
    route: string,
    json?: object,
  ): Promise<{ status: number; text: string }> {
    try {
      const response = await fetch(urls[turn++ % urls.length] + route, {
        method,
        headers: { authorization: `Bearer ${TOKEN}`, 'content-type': 'application/json' },
        body: JSON.stringify(json),
      });
      return { status: response.status, text: await response.text() };
    } catch (error) {
      return { status: 503, text: String(error) };
    }
  }

  return {
    members: [...coordinators, ...runners, { role: 'postgres', start: postgres.start, kill: postgres.kill }],
    faults,
    async call(method, route, json) {
      const { value } = await pollUntil(
        () => attempt(method, route, json),
        ({ status }) => status !== 503,
        { deadline: Deadline.in(60_000) },
      );
      if (value.status >= 300) throw new Error(`${method} ${route} gave ${value.status}: ${value.text}`);
      return JSON.parse(value.text);
    },
    executions: () =>
      fs.readFileSync(path.join(folder, 'scripts/record/executions'), 'utf8').match(/.+/g) ?? [],
    prompts: () =>
      fs
        .readdirSync(conversations)
        .flatMap((file) => JSON.parse(fs.readFileSync(path.join(conversations, file), 'utf8') || '[]')),
  };
}
