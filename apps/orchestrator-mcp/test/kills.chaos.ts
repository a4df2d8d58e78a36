import { Deadline, pollUntil, sleep } from '@quarterdeck/base';
import type { Run } from '@quarterdeck/coordinator-protocol';
import pLimit from 'p-limit';
import { expect, it } from 'vitest';
import { type Cluster, type Member, type Role, startCluster } from './chaos-cluster.js';
import { dice, RUNS, SEED } from './chaos-dice.js';

const FAMILY = 5;
const PAGE = 1_000;
const VICTIMS: Role[][] = [
  ['coordinator'],
  ['runner'],
  ['postgres'],
  ['coordinator', 'runner'],
  ['coordinator', 'coordinator'],
  ['postgres', 'runner'],
];
/** Each round starts this many runs, and kills something while they are under way. A small trial has one for each kind of victim. */
const ROUND = RUNS < 20 * VICTIMS.length ? 10 : 20;

interface Accepted {
  name: string;
  run_id: string;
  session_id: string;
  isParent: boolean;
}

interface Kill {
  role: Role;
  runnerId?: string;
  at: number;
}

const isFinal = ({ status }: Run): boolean => ['completed', 'failed', 'stopped'].includes(status);
const promptOf = (run: Run): string => String(run.parameters.prompt ?? '');
const sessionsIn = (prompt: string): string[] => [...new Set(prompt.match(/ses_[0-9a-f]{12}/g))];
const repeated = (values: string[]): string[] =>
  values.filter((value, index) => values.indexOf(value) < index);

/** A parent, which is an ACP agent, and scripts that call it back. A lost reply is asked for again under the same key. */
async function startFamily(cluster: Cluster, first: number): Promise<Accepted[]> {
  const roll = dice(SEED * RUNS + first);
  const family: Accepted[] = [];
  for (let index = first; index < Math.min(first + FAMILY, RUNS); index++) {
    await sleep(roll(100));
    const name = `job-${index}`;
    const [parent] = family;
    const work = parent
      ? {
          agent_name: 'record',
          parameters: { name, seconds: roll(300) / 1000 },
          parent_session_id: parent.session_id,
          execution_mode: 'async_callback',
        }
      : { parameters: { prompt: name } };
    const reply = await cluster.call('POST', '/runs', {
      type: 'start_session',
      idempotency_key: name,
      ...work,
    });
    family.push({ ...reply, name, isParent: !parent });
  }
  return family;
}

/** Strikes a little after some more scripts have begun, so that there is work to disturb. */
async function strike(cluster: Cluster, roles: Role[], roll: (limit: number) => number): Promise<Kill[]> {
  const victims: Member[] = [];
  for (const role of roles) {
    const candidates = cluster.members.filter((member) => member.role === role && !victims.includes(member));
    victims.push(candidates[roll(candidates.length)]!);
  }
  const due = cluster.executions().length + 1 + roll(ROUND / 2);
  await pollUntil(async () => cluster.executions().length >= due, Boolean, {
    deadline: Deadline.in(10_000),
    intervalMs: 5,
  });
  return Promise.all(
    victims.map(async (victim) => {
      const [before, downFor] = [roll(50), roll(500)];
      await sleep(before);
      const kill = { role: victim.role, runnerId: victim.runnerId, at: Date.now() };
      await victim.kill();
      await sleep(downFor);
      await victim.start();
      return kill;
    }),
  );
}

async function allRuns(cluster: Cluster, offset = 0): Promise<Run[]> {
  const { runs } = await cluster.call('GET', `/runs?limit=${PAGE}&offset=${offset}`);
  return runs.length < PAGE ? runs : [...runs, ...(await allRuns(cluster, offset + PAGE))];
}

async function settledRuns(cluster: Cluster): Promise<Run[]> {
  const { value } = await pollUntil(
    () => allRuns(cluster),
    // A run that is added between two pages shows as a repeated one.
    (runs) => runs.every(isFinal) && repeated(runs.map(({ run_id }) => run_id)).length === 0,
    { deadline: Deadline.in(90_000 + RUNS * 200), intervalMs: 250, maxIntervalMs: 1_000 },
  );
  expect(
    value.filter((run) => !isFinal(run)),
    'runs that never end',
  ).toEqual([]);
  return value;
}

it(
  `loses and repeats nothing of ${RUNS} runs while coordinators, runners and PostgreSQL are killed`,
  { timeout: 300_000 + RUNS * 1_500 },
  async () => {
    const cluster = await startCluster();
    const roll = dice(SEED);
    const accepted: Accepted[] = [];
    const kills: Kill[] = [];
    for (let round = 0; round * ROUND < RUNS; round++) {
      const firsts = Array.from({ length: ROUND / FAMILY }, (_, index) => round * ROUND + index * FAMILY);
      const [struck, ...families] = await Promise.all([
        strike(cluster, VICTIMS[round < VICTIMS.length ? round : roll(VICTIMS.length)]!, roll),
        ...firsts.map((first) => startFamily(cluster, first)),
      ]);
      kills.push(...struck);
      accepted.push(...families.flat());
    }

    // A parent that died with its runner is not rerun by itself, but must be resumable.
    await settledRuns(cluster);
    await pLimit(4).map(
      accepted.filter(({ isParent }) => isParent),
      async ({ session_id, name }) => {
        if ((await cluster.call('GET', `/sessions/${session_id}/status`)).status !== 'failed') return;
        await cluster.call('POST', '/runs', {
          type: 'resume_session',
          session_id,
          parameters: { prompt: `${name} again` },
        });
      },
    );
    const runs = await settledRuns(cluster);
    const executed = [...cluster.executions(), ...cluster.prompts()];

    const starts = runs.filter(({ type }) => type === 'start_session');
    const idsOf = (list: { run_id: string }[]): string[] => list.map(({ run_id }) => run_id).sort();
    expect(accepted).toHaveLength(RUNS);
    expect(idsOf(starts), 'the stored runs are the accepted ones').toEqual(idsOf(accepted));
    expect(repeated(executed), 'executed twice').toEqual([]);

    const completed = runs.filter(({ status }) => status === 'completed');
    // A prompt that never reached its agent comes before the next one.
    const wasExecuted = (run: Run): boolean =>
      executed.some(
        (text) =>
          text === (run.parameters.name ?? promptOf(run)) ||
          text.endsWith(`The current message:\n${promptOf(run)}`),
      );
    expect(
      completed.filter((run) => !wasExecuted(run)),
      'completed without being executed',
    ).toEqual([]);

    const diedWithRunner = (run: Run): boolean =>
      /runner/i.test(run.error ?? '') &&
      kills.some(
        ({ runnerId, at }) =>
          runnerId === run.runner_id &&
          Date.parse(run.started_at!) <= at + 5_000 &&
          at <= Date.parse(run.completed_at!),
      );
    const failed = runs.filter((run) => !completed.includes(run));
    expect(
      failed.filter((run) => !diedWithRunner(run)),
      'failed though its runner lived',
    ).toEqual([]);

    const resumes = runs.filter(({ type }) => type === 'resume_session');
    const children = starts.filter(({ parent_session_id }) => parent_session_id);
    expect(
      resumes
        .flatMap((run) => sessionsIn(promptOf(run)).map((child) => `${child} to ${run.session_id}`))
        .sort(),
      'each outcome is in exactly one resume of its parent',
    ).toEqual(children.map((run) => `${run.session_id} to ${run.parent_session_id}`).sort());
    for (const { session_id, status, parameters, error } of children) {
      const callback = resumes.map(promptOf).find((prompt) => prompt.includes(session_id));
      expect(callback).toContain(status === 'completed' ? `"${parameters.name}"` : error);
    }
    expect(cluster.faults).toEqual([]);

    const killsOf = (role: Role): string => `${kills.filter((kill) => kill.role === role).length} of ${role}`;
    console.log(
      `Seed ${SEED}. Kills: ${(['coordinator', 'runner', 'postgres'] as const).map(killsOf).join(', ')}. ` +
        `${starts.length} starts, ${resumes.length} resumes, ${children.length} callbacks; ` +
        `${completed.length} runs completed and ${failed.length} failed with their runner.`,
    );
  },
);
