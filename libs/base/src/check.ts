import { messageOf, toAppError } from './errors.js';
import type { Settings } from './settings/settings.js';

/** One line of `doctor`. */
export interface Check {
  name: string;
  status: 'ok' | 'warning' | 'error';
  detail: string;
  repair?: string;
}

/** Where a program's requests go. */
export interface Backend {
  address: string;
  /** `configured` by a setting, `found` on this machine, or the `default` when neither. */
  origin: 'configured' | 'found' | 'default';
}

/** The check that a thrown error amounts to. */
export function failedCheck(name: string, error: unknown): Check {
  const explained = toAppError(error);
  return { name, status: 'error', detail: messageOf(explained ?? error), repair: explained?.hint };
}

export function passedSettingsCheck({ file }: Settings): Check {
  return { name: 'settings', status: 'ok', detail: file ?? 'from the environment; no .env file' };
}
