import { RUNNER_SETTINGS } from '@quarterdeck/agent-runner/settings';
import type { Settings, SettingSpec } from '@quarterdeck/base';
import { COORDINATOR_SETTINGS } from '@quarterdeck/coordinator-client';
import { COORDINATOR_SERVER_SETTINGS } from '@quarterdeck/coordinator/settings';

export const API_URL = 'AGENT_ORCHESTRATOR_API_URL';
export const IDLE_SECONDS = 'AGENT_ORCHESTRATOR_IDLE_SECONDS';
export const COORDINATOR_PORT = 8765;

const withoutRepeats = (specs: SettingSpec[]): SettingSpec[] =>
  specs.filter(({ name }, index) => specs.findIndex((spec) => spec.name === name) === index);

/** What the local coordinator reads once, at its start. */
export const BACKGROUND_SETTINGS = withoutRepeats([
  {
    name: IDLE_SECONDS,
    default: '300',
    description: 'How long the local coordinator stays after its last call and its last run.',
  },
  ...RUNNER_SETTINGS,
  ...COORDINATOR_SERVER_SETTINGS,
  ...COORDINATOR_SETTINGS.filter(({ name }) => /_(TOKEN|DOMAIN|AUDIENCE)$/.test(name)),
]);

export const ORCHESTRATOR_SETTINGS = withoutRepeats([...COORDINATOR_SETTINGS, ...BACKGROUND_SETTINGS]);

export const usesLocalCoordinator = (settings: Settings): boolean => settings.get(API_URL) === undefined;
