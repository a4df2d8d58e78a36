import { RUNNER_SETTINGS } from '@quarterdeck/agent-runner/settings';
import { setting, type Settings, type SettingSpec } from '@quarterdeck/base';
import { CLIENT_SETTINGS, COORDINATOR_SETTINGS } from '@quarterdeck/coordinator-client';
import { COORDINATOR_SERVER_SETTINGS } from '@quarterdeck/coordinator/settings';

export const COORDINATOR_PORT = 8765;

export const IDLE_TIME_SETTING = setting.seconds({
  name: 'AGENT_ORCHESTRATOR_IDLE_SECONDS',
  default: '300',
  description: 'How long the local coordinator stays after its last call and its last run.',
});

const withoutRepeats = (specs: SettingSpec[]): SettingSpec[] =>
  specs.filter(({ name }, index) => specs.findIndex((spec) => spec.name === name) === index);

/** What the local coordinator reads once, at its start. */
export const BACKGROUND_SETTINGS = withoutRepeats([
  IDLE_TIME_SETTING,
  ...Object.values(RUNNER_SETTINGS),
  ...COORDINATOR_SERVER_SETTINGS,
  ...COORDINATOR_SETTINGS.filter(({ name }) => /_(TOKEN|DOMAIN|AUDIENCE)$/.test(name)),
]);

export const ORCHESTRATOR_SETTINGS = withoutRepeats([...COORDINATOR_SETTINGS, ...BACKGROUND_SETTINGS]);

export const usesLocalCoordinator = (settings: Settings): boolean =>
  settings.get(CLIENT_SETTINGS.urls) === undefined;
