import fs from 'node:fs';
import path from 'node:path';
import { sleep } from '@quarterdeck/base';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, it } from 'vitest';
import { dice, RUNS, SEED } from './chaos-dice.js';
import { newTraps, type Step } from './chaos-traps.js';
import { deploy, type Victim, VICTIMS } from './chaos-victims.js';
import { newShop } from './shop.js';

type Phase = 'turn' | 'merge' | 'discard';

interface Kill {
  phase: Phase;
  step: Step;
  /** Which of the phase's steps of that kind, from 1. */
  number: number;
  /** If set, the step is let go this long before the kill, which so comes at no step in particular. */
  afterMs?: number;
}

const MOMENTS = [
  'turn setup',
  'turn check',
  'turn git',
  'merge setup',
  'merge check',
  'merge landing',
  'merge move',
  'merge git',
  'discard git',
];

/** The kills of the small trial. A larger one goes on at moments that the dice choose. */
const FIRST_MOMENTS: Record<Victim, string[]> = {
  runner: ['turn setup', 'turn check', 'merge check', 'merge move', 'merge git'],
  coordinator: ['turn setup', 'merge check', 'merge landing'],
  'background process': ['turn check', 'merge move', 'turn git'],
};

/** A repository, and the tools that take tickets through it. Each phase recovers as a user would, by asking again. */
async function openTrial(victim: Victim) {
  const [shop, traps, receipts] = [newShop({ '.quarterdeck.json': '{}' }), newTraps(), temporaryFolder()];
  const deployment = await deploy(victim, traps.PATH);
  const { call } = deployment;
  const trial = { shop, traps, deployment, steps: {} as Record<Phase, Record<string, number>>, hits: 0 };

  /** Does the work, and kills the victim in the middle of it if the kill is meant for this phase. */
  async function during(phase: Phase, kill: Kill | undefined, work: () => Promise<unknown>) {
    if (kill?.phase !== phase) {
      traps.set('none');
      await work();
      trial.steps[phase] ??= { git: traps.count('git'), landing: traps.count('landing') };
      return;
    }
    const trap = traps.set(kill.step, kill.number);
    let hasEnded = false;
    const working = work().finally(() => (hasEnded = true));
    while (!trap.isHolding() && !hasEnded) await sleep(5);
    const isCommand = kill.step === 'setup' || kill.step === 'check';
    if (isCommand || kill.step === 'move') expect(deployment.leftovers(), 'the held step').not.toEqual([]);
    if (kill.afterMs !== undefined) {
      trap.release();
      await sleep(kill.afterMs);
    }
    if (!hasEnded) trial.hits++;
    await deployment.kill();
    traps.set('none');
    // git outlives its runner, and finishes. A set-up or check goes on until the next runner ends it.
    if (victim === 'coordinator' || !isCommand) trap.release();
    await deployment.restart();
    await working;
  }

  async function turn(file: string, kill?: Kill): Promise<string> {
    const receipt = path.join(receipts, file.replace('/', '-'));
    const prompt = `sh mkdir -p left right && echo ${file} > ${file} && touch ${receipt}`;
    const ticket = { prompt, title: file, project_dir: shop.folder, worktree: true, mode: 'async_poll' };
    let session_id, reply;
    await during('turn', kill, async () => {
      const started = await call('start_agent_session', { ...ticket, ...traps.preparation });
      session_id = started.data?.session_id;
      reply = await call('get_agent_session_result', { session_id, timeout_seconds: 50 });
    });
    // The first resume may only deliver the lost prompt. Work that was done is never done again, so its loss would show.
    for (let resumes = 0; reply.data?.status !== 'finished' || !fs.existsSync(receipt); resumes++) {
      expect(resumes, reply.text).toBeLessThan(kill?.phase === 'turn' ? 2 : 0);
      const next = fs.existsSync(receipt) ? 'say It is done.' : prompt;
      reply = await call('resume_agent_session', { session_id, prompt: next, if_busy: 'queue' });
    }
    expect(reply.data.check, reply.text).toMatchObject({ passed: true });
    return session_id;
  }

  async function ask(phase: Phase, session_ids: string[], kill?: Kill) {
    let reply;
    const work = async () => (reply = await call(`${phase}_agent_sessions`, { session_ids }));
    await during(phase, kill, work);
    if (kill?.phase === phase) await work();
    expect(reply.data?.results, reply.text).toHaveLength(session_ids.length);
    return reply.data.results;
  }

  return Object.assign(trial, { turn, ask });
}

it.each(VICTIMS)(
  'loses no work and lands only what was checked, once, while the %s is killed',
  { timeout: 120_000 + RUNS * 1_500 },
  async (victim) => {
    const rounds = Math.ceil(FIRST_MOMENTS[victim].length * Math.max(1, RUNS / 100));
    const trial = await openTrial(victim);
    const { shop, traps, deployment } = trial;
    const [first, usersWork] = [shop.git('rev-parse', 'main'), shop.usersWork()];
    const roll = dice(SEED * 7919 + VICTIMS.indexOf(victim) * 104_729);
    const merged: string[] = [];

    /** Two tickets from one base. The first is merged by a fast-forward, and the second may fail beside it. */
    async function playRound(round: number, clashes: boolean, kill: Kill) {
      const files = [`left/${round}`, `right/${clashes ? round : `${round}b`}`];
      const ids = [await trial.turn(files[0]), await trial.turn(files[1], kill)];
      const landed = expect.stringMatching(
        kill.phase === 'merge' ? /^(merged|nothing_to_merge)$/ : /^merged$/,
      );
      const results = await trial.ask('merge', ids, kill);
      expect(results, JSON.stringify(results)).toMatchObject([
        { outcome: landed },
        { outcome: clashes ? 'check_failed' : landed },
      ]);
      merged.push(...files.slice(0, clashes ? 1 : 2));

      const [, { ref }] = await trial.ask('discard', ids, kill);
      if (clashes) expect(shop.git('show', `${ref}:${files[1]}`), 'the unmerged work').toBe(files[1]);
      expect(merged.map(shop.read), 'the merged work').toEqual(merged.map((file) => `${file}\n`));
      expect(shop.usersWork()).toEqual(usersWork);
      expect(shop.worktrees()).toEqual([shop.folder]);
      expect(shop.lines('branch', '--format=%(refname:short)')).toEqual(['main']);
      await expect.poll(deployment.leftovers).toEqual([]);
    }

    for (let round = 1; round <= rounds; round++) {
      const moment = FIRST_MOMENTS[victim][round - 1] ?? MOMENTS[roll(MOMENTS.length)];
      const [phase, step] = moment.split(' ') as [Phase, Step];
      // The first round's undisturbed phases show how many git commands each has at most.
      const clashes = round === 3 || (round > 1 && roll(3) === 0);
      const tickets = phase === 'turn' || (clashes && step === 'move') ? 1 : 2;
      const number = 1 + roll(trial.steps[phase]?.[step] ?? tickets);
      const [delay, isDelayed] = [roll(100), roll(2) === 0];
      const kill = { phase, step, number, afterMs: step === 'git' && isDelayed ? delay : undefined };
      await playRound(round, clashes, kill).catch((error) => {
        error.message = `Seed ${SEED}, round ${round}, ${JSON.stringify(kill)}: ${error.message}`;
        throw error;
      });
    }

    const [oldest, ...tips] = shop.lines('reflog', '--format=%H %T', 'main').toReversed();
    const passed = traps.passedTrees();
    expect(oldest).toContain(first);
    expect(
      tips.filter((tip) => !passed.includes(tip.split(' ')[1])),
      'landed unchecked',
    ).toEqual([]);
    expect(tips, 'one move of the branch for each ticket').toHaveLength(merged.length);
    const added = shop.lines('log', '--no-merges', '--format=', '--name-only', `${first}..main`);
    expect(added.sort(), 'one commit for each ticket').toEqual(merged.toSorted());
    expect(shop.git('fsck', '--no-dangling')).toBe('');
    const checkouts = fs
      .readdirSync(deployment.folder, { recursive: true, encoding: 'utf8' })
      .filter((file) => ['.git', 'banner.txt'].includes(path.basename(file)));
    expect(checkouts, 'scratch folders').toEqual([]);
    console.log(
      `Seed ${SEED}, ${victim}: ${rounds} kills, ${trial.hits} of them in mid-work; ` +
        `${merged.length} tickets merged, and ${2 * rounds - merged.length} refused by the check.`,
    );
  },
);
