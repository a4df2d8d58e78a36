// How the running process differs from the one that a client would start, and when the client replaces it.
import { RUNNER_SETTINGS } from '@quarterdeck/agent-runner/settings';
import { isSecretName, packageInfo, type Settings } from '@quarterdeck/base';
import type { ControlConnection, ProcessState } from './control.js';
import { accountFingerprintsOf, fingerprintsOf, PROFILES, profilesText } from './process-settings.js';

/** Orders the builds of one version. A client replaces a process with a lower one. */
export const REVISION = 5;
const FIRST_WITH_SANDBOX = 4;

export interface Difference {
  detail: string;
  repair: string;
}

function isOlder({ version, revision = 0 }: ProcessState): boolean {
  const order = version.localeCompare(packageInfo().version, 'en', { numeric: true });
  return order === 0 ? revision < REVISION : order < 0;
}

function differingSettings({ pidFile, state }: ControlConnection, settings: Settings): string[] {
  const ours = fingerprintsOf(settings, pidFile.key);
  return Object.keys({ ...ours, ...state.fingerprints }).filter(
    (name) => ours[name] !== state.fingerprints[name],
  );
}

/** How the running process differs from the one that these settings would start. */
export function differenceFrom(control: ControlConnection, settings: Settings): Difference | undefined {
  const { pidFile, state } = control;
  const { version } = packageInfo();
  const names = differingSettings(control, settings);
  const faults = [
    state.version !== version && `is version ${state.version}, not ${version}`,
    state.version === version && isOlder(state) && 'was started before the last upgrade, and lacks its fixes',
    names.length > 0 &&
      `keeps the settings that it was started with, and yours differ in ${names.join(', ')}`,
  ].filter(Boolean);
  if (faults.length === 0) return undefined;
  return {
    detail: `The local coordinator (pid ${pidFile.pid}) ${faults.join(', and ')}.`,
    repair: isOlder(state)
      ? 'It finishes its work, and the next call after that replaces it. `orchestrator-mcp local stop --force` ' +
        'ends it now: active runs then fail and can be resumed, and queued ones stay.'
      : 'To replace it, run `orchestrator-mcp local stop` once its work is done, then try again. ' +
        'To keep both, give this client its own QUARTERDECK_HOME.',
  };
}

/** Whether these settings ask for a sandbox that the running process might not give. */
export async function mayLackSandbox(control: ControlConnection, settings: Settings): Promise<boolean> {
  const { sandbox, sandboxAllow, agentCommand } = RUNNER_SETTINGS;
  const isAsked = settings.get(sandbox) || /"sandbox"\s*:\s*[t{]/.test(profilesText(settings) ?? '');
  if ((control.state.revision ?? 0) >= FIRST_WITH_SANDBOX) {
    const deciding = [sandbox.name, sandboxAllow.name, agentCommand.name, PROFILES];
    return isAsked && differingSettings(control, settings).some((name) => deciding.includes(name));
  }
  // An older process ignores the field in a blueprint too.
  const { blueprintLibraryOf } = await import('@quarterdeck/coordinator');
  return isAsked || (await blueprintLibraryOf(settings).list()).some((blueprint) => blueprint.sandbox);
}

/** The variables in which an agent of the running process would not be signed in as these settings say. */
function differingAccountVariables({ pidFile, state }: ControlConnection, settings: Settings): string[] {
  const theirs = state.account_fingerprints ?? {};
  const ours = accountFingerprintsOf(Object.keys(theirs), settings, pidFile.key);
  return Object.keys(theirs).filter((name) => ours[name] !== theirs[name]);
}

/**
 * Whether a new process would give agents this client's keys and change no setting. A client that
 * brings no key leaves the process alone: its agents might not start at all.
 */
function wantsOwnKeys(control: ControlConnection, settings: Settings): boolean {
  const bringsKey = differingAccountVariables(control, settings).some(
    (name) => isSecretName(name) && settings.text(name) !== undefined,
  );
  return bringsKey && !differenceFrom(control, settings);
}

/** Whether this client should put a process of its own in the place of the running one, if that is unused. */
export function shouldReplace(
  control: ControlConnection,
  settings: Settings,
  mayStartAgent: boolean,
): boolean {
  if (control.state.active_runs > 0) return false;
  return isOlder(control.state) || (mayStartAgent && wantsOwnKeys(control, settings));
}

/** Whose keys the running process gives its agents, unless they are this client's. */
function accountDifferenceFrom(control: ControlConnection, settings: Settings): Difference | undefined {
  const names = differingAccountVariables(control, settings).join(', ');
  if (!names) return undefined;
  const { pidFile, state } = control;
  return {
    detail:
      `Agents work with the keys of the client that started the local coordinator (pid ${pidFile.pid}) ` +
      `at ${state.started_at}, and yours differ in ${names}.`,
    repair:
      'To use yours, run `orchestrator-mcp local stop` once its work is done, then try again. ' +
      'To keep both, give this client its own QUARTERDECK_HOME. To share one key, keep it in .env only.',
  };
}

/** A difference in the settings, in the keys, or in both. */
export function anyDifferenceFrom(control: ControlConnection, settings: Settings): Difference | undefined {
  const [inSettings, inKeys] = [differenceFrom(control, settings), accountDifferenceFrom(control, settings)];
  if (!inSettings || !inKeys) return inSettings ?? inKeys;
  return { detail: `${inSettings.detail} ${inKeys.detail}`, repair: inSettings.repair };
}
