import fc from 'fast-check';
import { expect, it } from 'vitest';
import { isoTime, parseMoment } from './moment.js';

const NOW = new Date(2026, 2, 10, 12, 0).getTime() / 1000;
const parse = (text) => parseMoment(text, 'since', NOW);

it.each([
  ['90s', 90],
  ['1h', 3600],
  ['1h30m', 5400],
  ['1.5 Hours', 5400],
  ['10 minutes ago', 600],
  ['2d', 172_800],
  ['11:30', 1800],
  ['12:00:01', 86_399],
  ['2026-03-10', 43_200],
  ['2026-03-10 11:59:58,500', 1.5],
])('reads %s as %d s ago', (text, seconds) => expect(NOW - parse(text)).toBe(seconds));

it('reads back any time that it writes, in any zone', () => {
  fc.assert(
    fc.property(fc.integer({ min: 86_400, max: 4e9 }), (time) => {
      expect(parse(isoTime(time))).toBe(time);
      expect(parse(isoTime(time + 20_700).replace('Z', '+05:45'))).toBe(time);
    }),
    { seed: 1 },
  );
});

it.each([
  '15',
  'h',
  '-1h',
  '1 month',
  '5ms',
  'yesterday',
  '2026-02-30',
  '03/04/2026',
  '25:00',
  '2026-03-10T25:00',
])('refuses %s', (text) => expect(() => parse(text)).toThrow('since is neither'));
