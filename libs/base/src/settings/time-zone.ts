import type { Setting } from './setting.js';

/** The zone's proper name, or undefined if there is no such zone. */
export function timeZoneNamed(timeZone: string | undefined): string | undefined {
  try {
    return new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
  } catch {
    return undefined;
  }
}

export const TIME_ZONE_SETTING: Setting<string> = {
  name: 'TZ',
  description: "The user's time zone, such as `Europe/Berlin`. By default the system's.",
  read(text, { invalid }) {
    // POSIX allows a leading colon, and a file's path, which only the system can resolve.
    const name = text?.replace(/^:/, '').replace(/^.*\/zoneinfo\//, '');
    if (name === undefined || name.startsWith('/')) return timeZoneNamed(timeZoneNamed(undefined)) ?? 'UTC';
    const zone = timeZoneNamed(name);
    if (zone) return zone;
    throw invalid('a time zone such as Europe/Berlin');
  },
};
