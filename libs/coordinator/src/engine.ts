import type { Environment, Settings } from '@quarterdeck/base';
import type { BlueprintLibrary } from './blueprints/index.js';
import type { Store } from './store/store.js';

export interface Limits {
  maxDepth: number;
  maxDescendants: number;
  runMs: number;
  pollMs: number;
  heartbeatMs: number;
  staleMs: number;
  deadMs: number;
  claimMs: number;
  noMatchMs: number;
  stoppingMs: number;
}

/** What every operation of the coordinator works with. */
export interface Engine {
  store: Store;
  library: BlueprintLibrary;
  limits: Limits;
  /** Fills `${env.K}`. */
  env: Environment;
  /** Its only runner is the one in its own process, so there is no point in waiting for another. */
  isLocal: boolean;
}

export function limitsFrom(settings: Settings): Limits {
  const count = (name: string): number => settings.number(name, { min: 0, integer: true });
  const ms = (name: string): number => Math.ceil(settings.number(name) * 1000);
  return {
    maxDepth: count('ORCHESTRATOR_MAX_DEPTH'),
    maxDescendants: count('ORCHESTRATOR_MAX_DESCENDANTS'),
    runMs: ms('ORCHESTRATOR_MAX_RUN_SECONDS'),
    pollMs: ms('RUNNER_POLL_TIMEOUT'),
    heartbeatMs: ms('RUNNER_HEARTBEAT_INTERVAL'),
    staleMs: ms('RUNNER_STALE_THRESHOLD'),
    deadMs: ms('RUNNER_REMOVE_THRESHOLD'),
    claimMs: ms('RUN_CLAIM_TIMEOUT'),
    noMatchMs: ms('RUN_NO_MATCH_TIMEOUT'),
    stoppingMs: ms('REAPER_STALE_STOPPING'),
  };
}
