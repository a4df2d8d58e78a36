import fs from 'node:fs';
import path from 'node:path';
import { connect } from '@quarterdeck/contract-suite';
import { newRepository, realAgent, type Step } from '@quarterdeck/testing';
import { connectIfRunning } from '../src/local/process.js';

export type AgentName = Parameters<typeof realAgent>[0];

/** Generous, since the four agents may share two cores with the other slow suites. */
export const PATIENCE_MS = 240_000;

/** The commands that the blueprint `worker` allows. */
export const RULES = ['touch allowed.txt', 'sh hold.sh'];

const BLUEPRINTS = {
  'worker/agent.json': { name: 'worker', description: 'Works.', permissions: { commands: RULES } },
  'reader/agent.json': { name: 'reader', description: 'Only reads.', permissions: { edit: false } },
  'lead/agent.json': { name: 'lead', description: 'Delegates.' },
  'lead/agent.mcp.json': { mcpServers: { orchestrator: { ref: 'orchestrator' } } },
};

export function writeFile(file: string, text: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, text);
}

/** A git repository for one test. */
export function newProject() {
  const folder = newRepository();
  const at = (file: string) => path.join(folder, file);
  return { folder, at, has: (file: string) => fs.existsSync(at(file)) };
}

/** A real client on the built bundle, whose only setting for the agent is its preset's name. */
export async function openRealAgentHome(name: AgentName, env = {}) {
  const agent = await realAgent(name);
  const folder = agent.env.QUARTERDECK_HOME;
  for (const [file, content] of Object.entries(BLUEPRINTS))
    writeFile(path.join(folder, 'agents', file), JSON.stringify(content));
  const connection = await connect('orchestrator-mcp', {
    env: { ...agent.env, AGENT_COMMAND: name, ...env },
  });

  const call = (tool: string, args = {}) => connection.call(tool, args, { timeout: 2 * PATIENCE_MS });
  const waitingCall = (tool: string, args = {}) =>
    call(tool, { timeout_seconds: PATIENCE_MS / 1000, ...args });

  /** Sends a script as a turn's prompt. `asked` gives the requests that the model has had since. */
  async function turn(tool: string, args: object, steps: Step[]) {
    const before = agent.requests.length;
    const reply = await waitingCall(tool, { ...args, prompt: agent.script(...steps) });
    return { reply, session_id: reply.data?.session_id, asked: () => agent.requests.slice(before) };
  }

  return {
    agent,
    call,
    start: (args: object, ...steps: Step[]) => turn('start_agent_session', args, steps),
    resume: (args: object, ...steps: Step[]) => turn('resume_agent_session', args, steps),
    result: (session_id: string) => waitingCall('get_agent_session_result', { session_id }),
    async close() {
      await connection.server.stop('SIGKILL');
      const control = await connectIfRunning(folder, 'force-stop', new AbortController().signal);
      await control?.ended;
      control?.close();
      await agent.close();
    },
  };
}
