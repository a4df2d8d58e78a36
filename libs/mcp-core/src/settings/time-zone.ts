import type { Settings } from './settings.js';
import type { SettingSpec } from './specs.js';

export const TIME_ZONE_SETTING: SettingSpec = {
  name: 'TZ',
  description: "The user's time zone, such as `Europe/Berlin`. By default the system's.",
};

/** The zone's proper name, or undefined if there is no such zone. */
export function timeZoneNamed(timeZone: string | undefined): string | undefined {
  try {
    return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

export function timeZoneOf(settings: Settings): string {
  // POSIX allows a leading colon, and a file's path, which only the system can resolve.
  const name = settings
    .get('TZ')
    ?.replace(/^:/, '')
    .replace(/^.*\/zoneinfo\//, '');
  if (name === undefined || name.startsWith('/')) return timeZoneNamed(timeZoneNamed(undefined)) ?? 'UTC';
  const zone = timeZoneNamed(name);
  if (zone) return zone;
  throw settings.invalid('TZ', 'a time zone such as Europe/Berlin');
}
