import { onTestFinished, vi } from 'vitest';
import { BlueprintLibrary } from '../src/blueprints/index.js';
import { limitsFrom } from '../src/settings.js';
import { Store } from '../src/store/store.js';
import { SweepClock } from '../src/sweep-clock.js';
import { sweep } from '../src/sweeper.js';
import type { Api, TestEngine } from './harness.js';

export interface Timed {
  api: Api;
  /** Time goes by with a coordinator sweeping. */
  pass: (seconds: number) => Promise<void>;
  /** Time goes by with none. */
  sleep: (seconds: number) => Promise<void>;
}

const TIMERS = {
  RUN_CLAIM_TIMEOUT: '20',
  RUN_NO_MATCH_TIMEOUT: '40',
  REAPER_STALE_STOPPING: '30',
  RUNNER_STALE_THRESHOLD: '50',
  RUNNER_REMOVE_THRESHOLD: '100',
};

/** A coordinator whose clock the test moves. */
export async function startWithClock(start: TestEngine['start'], env = {}): Promise<Timed> {
  vi.useFakeTimers({ toFake: ['Date', 'performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const { api, context } = await start({ ...TIMERS, ...env });
  const { settings } = context;
  const store = await Store.open(settings);
  onTestFinished(() => store.close());
  const library = new BlueprintLibrary(settings.home);
  const limits = limitsFrom(settings);
  const clock = new SweepClock(limits);
  const sleep = (seconds: number): Promise<void> => {
    vi.advanceTimersByTime(seconds * 1000);
    return sweep({ store, library, limits, env: {}, isLocal: false }, clock);
  };
  await sleep(0);
  const pass = async (seconds: number): Promise<void> => {
    for (let left = seconds; left > 0; left -= 10) await sleep(Math.min(10, left));
  };
  return { api, pass, sleep };
}
