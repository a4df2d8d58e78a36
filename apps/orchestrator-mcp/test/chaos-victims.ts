import { allStatuses, commandLineOf, environmentOf } from '@quarterdeck/base';
import type { Session } from '@quarterdeck/contract-suite';
import { freePort, isAlive, startBin } from '@quarterdeck/testing';
import { expect, onTestFinished } from 'vitest';
import { newHome } from './home.js';

export const VICTIMS = ['runner', 'coordinator', 'background process'] as const;
export type Victim = (typeof VICTIMS)[number];

export interface Deployment {
  /** The runner's home folder. */
  folder: string;
  call: Session['call'];
  kill(): Promise<unknown>;
  restart(): Promise<unknown>;
  /** The command lines of the processes that a runner started, and that still live. */
  leftovers(): string[];
}

function leftoversOf({ HOME }: Record<string, string>): string[] {
  return allStatuses()
    .filter(({ pid }) => environmentOf(pid).some(([name, value]) => name === 'HOME' && value === HOME))
    .map(({ pid }) => commandLineOf(pid).replaceAll('\0', ' '))
    .filter((line) => line && !line.includes('/dist/orchestrator-mcp'));
}

async function startServer(args: string[], env: Record<string, string>, readyLine: string) {
  let bin;
  const restart = () => (bin = startBin('orchestrator-mcp', args, env)).logLine(readyLine);
  const kill = () => bin.stop('SIGKILL');
  onTestFinished(kill);
  await restart();
  return { kill, restart };
}

/** The built bins, arranged so that the victim is a process of its own. */
export async function deploy(victim: Victim, PATH: string): Promise<Deployment> {
  if (victim === 'background process') {
    const home = newHome({ PATH });
    const { call } = await home.connect();
    return {
      folder: home.folder,
      call,
      async kill() {
        const { pid } = home.pidFile();
        process.kill(pid, 'SIGKILL');
        await expect.poll(() => isAlive(pid), { interval: 5 }).toBe(false);
      },
      restart: () => call('list_agent_sessions'),
      leftovers: () => leftoversOf(home.env),
    };
  }
  const port = String(await freePort());
  const token = { AGENT_ORCHESTRATOR_TOKEN: 'token-of-the-chaos-test' };
  const link = { ...token, AGENT_ORCHESTRATOR_API_URL: `http://127.0.0.1:${port}` };
  const home = newHome({ ...link, PATH });
  const timing = { RUNNER_HEARTBEAT_INTERVAL: '1', RUN_CLAIM_TIMEOUT: '3' };
  const [coordinator, runner, { call }] = await Promise.all([
    startServer(['coordinator', '--port', port], newHome({ ...token, ...timing }).env, 'listening'),
    startServer(['runner'], home.env, 'The runner is ready'),
    newHome(link).connect(),
  ]);
  return {
    folder: home.folder,
    call,
    ...{ coordinator, runner }[victim],
    leftovers: () => leftoversOf(home.env),
  };
}
