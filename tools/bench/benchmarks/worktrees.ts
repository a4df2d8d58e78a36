import { spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import readline from 'node:readline';
import { sleep } from '@quarterdeck/base';
import { connect, type Session } from '@quarterdeck/contract-suite';
import { cleanEnvironment, scriptedAgentCommand, startBin, temporaryFolder } from '@quarterdeck/testing';
import { type Benchmark, type Defer, type Figure, medians, timed } from '../harness.js';
import { TOKEN } from '../orchestrator/client.js';
import { largeRepository, type Repository } from '../worktrees/repository.js';

export const method = `
A whole MCP call in a repository of 10,000 files, against a bash script with the same git commands that a
person would type. Medians of 11. The start leaves out the scripted agent's own time, and varies because git
rereads the files written in the same second as the index. Our checkouts use \`checkout.workers\`, and the
baselines git's default. The last baseline does less than we do: it merges in the user's checkout and would
leave a conflict there, where we start git over twenty times to harm nobody's files.`;

/** One way to take a ticket from its start to the target. The steps that are measured give their time. */
interface Way {
  start(file: string, isChecked: boolean): Promise<number>;
  merge(isChecked: boolean): Promise<number>;
  cleanUp(): Promise<unknown>;
}

async function startServers(defer: Defer): Promise<Session> {
  const coordinator = startBin('orchestrator-mcp', ['coordinator', '--port', '0'], {
    AGENT_ORCHESTRATOR_TOKEN: TOKEN,
  });
  defer(() => coordinator.stop());
  const url = String((await coordinator.logLine('listening')).url);
  const env = { AGENT_ORCHESTRATOR_TOKEN: TOKEN, AGENT_ORCHESTRATOR_API_URL: url };
  const AGENT_COMMAND = scriptedAgentCommand().join(' ');
  const runner = startBin('orchestrator-mcp', ['runner'], { ...env, AGENT_COMMAND });
  defer(() => runner.stop());
  await runner.logLine('The runner is ready');
  const facade = await connect('orchestrator-mcp', { env });
  defer(facade.close);
  return facade;
}

/** The agent's own time, from its start to the end of its turn, with none of our code around it. */
async function timeAgentAlone(): Promise<number> {
  const [[command, ...args], cwd, env] = [scriptedAgentCommand(), temporaryFolder(), cleanEnvironment()];
  const requests = Object.entries({
    initialize: {},
    'session/new': { cwd },
    'session/prompt': { prompt: [{ type: 'text', text: 'write file.txt work' }] },
  });
  const start = performance.now();
  const agent = spawn(command, args, { cwd, env });
  for (const [method, params] of requests)
    agent.stdin.write(`${JSON.stringify({ id: method, method, params })}\n`);
  for await (const line of readline.createInterface(agent.stdout)) if (line.includes('stopReason')) break;
  const ms = performance.now() - start;
  agent.stdin.end();
  await once(agent, 'exit');
  return ms;
}

function throughTools({ call }: Session, { folder }: Repository): Way {
  let session_ids: unknown[] = [];
  return {
    async start(file, isChecked) {
      const ticket = { prompt: `write ${file} work`, project_dir: folder, worktree: true };
      const whole = await timed(async () => {
        const { data, text } = await call('start_agent_session', {
          ...ticket,
          ...(isChecked && { check: 'true' }),
        });
        const { session_id, worktree } = data as {
          session_id: string;
          worktree?: { changed_files: string[] };
        };
        if (worktree?.changed_files.join() !== file) throw new Error(text);
        session_ids = [session_id];
      });
      return whole - (await timeAgentAlone());
    },
    merge: (isChecked) =>
      timed(async () => {
        const { data, text } = await call('merge_agent_sessions', { session_ids });
        const [result] = (data as { results: { outcome: string; check?: unknown }[] }).results;
        if (result?.outcome !== 'merged' || Boolean(result.check) !== isChecked) throw new Error(text);
      }),
    cleanUp: () => call('discard_agent_sessions', { session_ids }),
  };
}

function byHand({ shell }: Repository): Way {
  const [work, scratch] = ['work', 'scratch'].map((name) => path.join(temporaryFolder(), name));
  const commit = `git -C ${work} add --all; git -C ${work} commit -qm Work`;
  const checkedMerge = `${commit}
    git worktree add -q --detach ${scratch} main
    git -C ${scratch} merge -q --no-edit ticket
    (cd ${scratch}; bash -c true)
    git merge -q --ff-only "$(git -C ${scratch} rev-parse HEAD)"
    git worktree remove ${scratch}`;
  return {
    start: (file) =>
      timed(() =>
        shell(`git worktree add -q -b ticket ${work}; printf work > ${work}/${file}
          git -C ${work} status --porcelain; git -C ${work} diff --name-only main HEAD`),
      ),
    merge: (isChecked) =>
      timed(() => shell(isChecked ? checkedMerge : `${commit}; git merge -q --no-edit ticket`)),
    cleanUp: () => shell(`git worktree remove ${work}; git branch -qd ticket`),
  };
}

const benchmark: Benchmark = async (defer) => {
  const repository = await largeRepository();
  const [ours, git] = [throughTools(await startServers(defer), repository), byHand(repository)];
  let tickets = 0;
  const start = (way: Way, isChecked = false): Promise<number> =>
    way.start(`ticket-${++tickets}.txt`, isChecked);

  async function merge(way: Way, isChecked = false): Promise<number> {
    // git reads again every file that is as young as the index. After a real turn none is.
    await sleep(1000);
    await repository.shell(`git worktree list | cut -d' ' -f1 | xargs -I{} git -C {} status`);
    await repository.shell(
      `echo ${tickets} >> moved.txt; git add moved.txt; git commit -qm 'Move the target'`,
    );
    const ms = await way.merge(isChecked);
    await way.cleanUp();
    return ms;
  }
  const checkedMerge = (way: Way): Promise<number> => start(way, true).then(() => merge(way, true));

  const ms = await medians(
    {
      start: () => start(ours),
      unchecked: () => merge(ours),
      gitStart: () => start(git),
      gitUnchecked: () => merge(git),
      checked: () => checkedMerge(ours),
      gitChecked: () => checkedMerge(git),
    },
    { warmUp: 1, samples: 11 },
  );
  const figure = (name: string, value: number, baseline: number): Figure => ({
    name,
    unit: 'ms',
    value,
    baseline,
    target: 1.5,
  });
  return [
    figure('A worktree start', ms.start, ms.gitStart),
    figure('A merge with a check', ms.checked, ms.gitChecked),
    figure('A merge without a check', ms.unchecked, ms.gitUnchecked),
  ];
};
export default benchmark;
