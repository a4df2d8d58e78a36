import fc from 'fast-check';
import { expect, it } from 'vitest';
import { parseEvents } from './events.js';

const at = '2026-03-01 10:00:00,250 INFO';
const names = fc.stringMatching(/^[\w'()*%é.-]{1,12}$/);

it('finds the status of any name among any other lines', () => {
  fc.assert(
    fc.property(names, fc.nat(255), fc.string(), (shortName, exitStatus, noise) => {
      const text = `${noise}\n${at} exited: ${shortName} (exit status ${exitStatus}; not expected)\n${noise}`;
      expect(parseEvents(text)).toMatchObject([{ kind: 'exited', shortName, exitStatus }]);
    }),
    { seed: 1 },
  );
});

it('forgets what an earlier daemon logged', () => {
  const text = `${at} exited: a (exit status 1)\n${at} supervisord started with pid 5\n${at} stopped: b (terminated by SIGTERM)`;
  expect(parseEvents(text)).toMatchObject([{ kind: 'stopped', shortName: 'b', signal: 'SIGTERM' }]);
});
