import type { SettingSpec } from '@quarterdeck/base';
import { databaseSettings } from '@quarterdeck/database';
import { COORDINATOR_AUTH_SETTINGS } from './auth/settings.js';

export const COORDINATOR_SERVER_SETTINGS: readonly SettingSpec[] = [
  ...databaseSettings('ORCHESTRATOR_DATABASE_URL'),
  {
    name: 'AGENT_ORCHESTRATOR_AGENTS_DIR',
    description: 'The folder of blueprints. By default `agents` in the home folder.',
  },
  {
    name: 'ORCHESTRATOR_MAX_DEPTH',
    default: '3',
    description: 'How many levels of children a session may have.',
  },
  {
    name: 'ORCHESTRATOR_MAX_DESCENDANTS',
    default: '100',
    description: 'How many sessions there may be below one root session.',
  },
  {
    name: 'ORCHESTRATOR_MAX_RUN_SECONDS',
    default: '3600',
    description: 'How long a run may take, unless its blueprint sets `timeout_seconds`.',
  },
  {
    name: 'RUNNER_POLL_TIMEOUT',
    default: '30',
    description: "Seconds for which a runner's poll is held open.",
  },
  { name: 'RUNNER_HEARTBEAT_INTERVAL', default: '60', description: "Seconds between a runner's heartbeats." },
  {
    name: 'RUNNER_STALE_THRESHOLD',
    default: '120',
    description: 'Seconds of silence after which a runner counts as stale.',
  },
  {
    name: 'RUNNER_REMOVE_THRESHOLD',
    default: '600',
    description: 'Seconds of silence after which a runner counts as dead, and its runs fail.',
  },
  {
    name: 'RUN_CLAIM_TIMEOUT',
    default: '30',
    description: 'Seconds after which a run that was claimed but never started is queued again.',
  },
  {
    name: 'RUN_NO_MATCH_TIMEOUT',
    default: '300',
    description: 'Seconds after which a run that no runner matches fails.',
  },
  {
    name: 'REAPER_STALE_STOPPING',
    default: '120',
    description: 'Seconds after which a stop that the runner never confirmed is closed.',
  },
  ...COORDINATOR_AUTH_SETTINGS,
];
