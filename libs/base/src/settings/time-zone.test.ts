import { expect, test } from 'vitest';
import { Settings } from './settings.js';
import { TIME_ZONE_SETTING } from './time-zone.js';

const zoneOf = (TZ) =>
  new Settings({ program: 'test', env: { TZ }, findDotenv: false }).get(TIME_ZONE_SETTING);

test.each(['Europe/Berlin', ' europe/berlin ', ':Europe/Berlin', '/usr/share/zoneinfo/Europe/Berlin'])(
  'reads %s',
  (name) => {
    expect(zoneOf(name)).toBe('Europe/Berlin');
  },
);

test("a path means the system's zone, and an unknown name is an error", () => {
  expect(zoneOf(':/etc/localtime')).toBe(zoneOf(undefined));
  expect(() => zoneOf('Europe/Atlantis')).toThrow('TZ must be');
});
