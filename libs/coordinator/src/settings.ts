import { setting, type Settings, type SettingSpec } from '@quarterdeck/base';
import { databaseSettings } from '@quarterdeck/database';

export const DATABASE_URL_SETTING = 'ORCHESTRATOR_DATABASE_URL';

export const AGENTS_DIR_SETTING = setting.path({
  name: 'AGENT_ORCHESTRATOR_AGENTS_DIR',
  description: 'The folder of blueprints. By default `agents` in the home folder.',
});

export const AUTH_ENABLED_SETTING = setting.boolean({
  name: 'AUTH_ENABLED',
  description: 'Makes the coordinator accept JWTs of AUTH0_DOMAIN for AUTH0_AUDIENCE, besides its token.',
});

export const REQUIRE_SCOPES_SETTING = setting.boolean({
  name: 'AUTH0_REQUIRE_SCOPES',
  description:
    "Gives such a JWT only the scopes that it names, and makes its subject an owner. Otherwise it is the operator's.",
});

const COUNT = { min: 0, integer: true };

const LIMIT_SETTINGS = {
  maxDepth: setting.number(
    {
      name: 'ORCHESTRATOR_MAX_DEPTH',
      default: '3',
      description: 'How many levels of children a session may have.',
    },
    COUNT,
  ),
  maxDescendants: setting.number(
    {
      name: 'ORCHESTRATOR_MAX_DESCENDANTS',
      default: '100',
      description: 'How many sessions there may be below one root session.',
    },
    COUNT,
  ),
  runMs: setting.seconds({
    name: 'ORCHESTRATOR_MAX_RUN_SECONDS',
    default: '3600',
    description: 'How long a run may take, unless its blueprint sets `timeout_seconds`.',
  }),
  requestMs: setting.seconds({
    name: 'ORCHESTRATOR_REQUEST_SECONDS',
    default: '3600',
    description: "How long an agent's request waits for an answer before it counts as denied.",
  }),
  pollMs: setting.seconds({
    name: 'RUNNER_POLL_TIMEOUT',
    default: '30',
    description: "Seconds for which a runner's poll is held open.",
  }),
  heartbeatMs: setting.seconds({
    name: 'RUNNER_HEARTBEAT_INTERVAL',
    default: '60',
    description: "Seconds between a runner's heartbeats.",
  }),
  staleMs: setting.seconds({
    name: 'RUNNER_STALE_THRESHOLD',
    default: '120',
    description: 'Seconds of silence after which a runner counts as stale.',
  }),
  deadMs: setting.seconds({
    name: 'RUNNER_REMOVE_THRESHOLD',
    default: '600',
    description: 'Seconds of silence after which a runner counts as dead, and its runs fail.',
  }),
  claimMs: setting.seconds({
    name: 'RUN_CLAIM_TIMEOUT',
    default: '30',
    description: 'Seconds after which a run that was claimed but never started is queued again.',
  }),
  noMatchMs: setting.seconds({
    name: 'RUN_NO_MATCH_TIMEOUT',
    default: '300',
    description: 'Seconds after which a run that no runner matches fails.',
  }),
  stoppingMs: setting.seconds({
    name: 'REAPER_STALE_STOPPING',
    default: '120',
    description: 'Seconds after which a stop that the runner never confirmed is closed.',
  }),
};

export type Limits = Record<keyof typeof LIMIT_SETTINGS, number>;

export function limitsFrom(settings: Settings): Limits {
  const limits = Object.entries(LIMIT_SETTINGS).map(([key, limit]) => [key, settings.get(limit)]);
  return Object.fromEntries(limits) as Limits;
}

/** The token and the Auth0 tenant are not listed, since the client's settings have them. */
export const COORDINATOR_SERVER_SETTINGS: readonly SettingSpec[] = [
  ...databaseSettings(DATABASE_URL_SETTING),
  AGENTS_DIR_SETTING,
  ...Object.values(LIMIT_SETTINGS),
  AUTH_ENABLED_SETTING,
  REQUIRE_SCOPES_SETTING,
];
