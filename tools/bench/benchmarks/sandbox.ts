import fs from 'node:fs';
import path from 'node:path';
import { newRepository, scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import { type Benchmark, type Figure, medians } from '../harness.js';
import { send } from '../orchestrator/client.js';
import { startServers } from '../orchestrator/servers.js';

export const method = `
The time from \`POST /runs\` until a scripted agent acts on its prompt, with and without \`sandbox\`.
Medians of 15. What the sandbox adds is judged against its limit.`;

const MAX_ADDED_MS = 150;

/** From the request until the agent acts on its prompt. It also says its HOME, which shows where it ran. */
async function timeStart(url: string, agent_name: 'plain' | 'boxed', place: object): Promise<number> {
  const start = { type: 'start_session', agent_name, parameters: { prompt: 'clock\nenv HOME' }, ...place };
  const sent = process.hrtime.bigint();
  let run = JSON.parse(await send('POST', `${url}/runs`, start));
  while (!run.completed_at) run = JSON.parse(await send('GET', `${url}/runs/${run.run_id}?wait=30`));
  if (run.status !== 'completed') throw new Error(`The run is ${run.status}. ${run.error}`);
  const [clock, home] = run.result.result_text.split('\n');
  if (home.includes('/sandboxes/') !== (agent_name === 'boxed'))
    throw new Error(`The agent "${agent_name}" ran with the home folder ${home}.`);
  return Number(BigInt(clock) - sent) / 1e6;
}

async function figuresFor(url: string, where: string, worktree: boolean): Promise<Figure[]> {
  const place = { project_dir: newRepository(), worktree };
  const { plain, boxed } = await medians(
    { plain: () => timeStart(url, 'plain', place), boxed: () => timeStart(url, 'boxed', place) },
    { warmUp: 2, samples: 15 },
  );
  return [
    {
      name: `A sandboxed agent's start ${where}, against a plain one`,
      unit: 'ms',
      value: boxed,
      baseline: plain,
    },
    {
      name: `What the sandbox adds ${where}`,
      unit: 'ms',
      value: boxed - plain,
      baseline: MAX_ADDED_MS,
      target: 1,
    },
  ];
}

const benchmark: Benchmark = async (defer) => {
  const profiles = path.join(temporaryFolder(), 'profiles.json');
  const command = scriptedAgentCommand();
  fs.writeFileSync(profiles, JSON.stringify({ plain: { command }, boxed: { command, sandbox: true } }));
  const { url } = await startServers(defer, { AGENT_PROFILES_FILE: profiles });
  return [
    ...(await figuresFor(url, 'in the project', false)),
    ...(await figuresFor(url, 'in a new worktree', true)),
  ];
};

export default benchmark;
