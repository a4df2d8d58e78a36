import { expect, test } from 'vitest';
import { callerOf } from './caller.js';

const runners = { sessionOfToken: (token) => ({ qdr_a: 'ses_a', unprefixed: 'ses_b' })[token] };
const sessionOf = (token, services) => {
  const headers = { authorization: `Bearer ${token}`, 'x-agent-session-id': 'ses_claimed' };
  return callerOf({ header: (name) => headers[name], services }).sessionId;
};

test("a run's token outranks the session header", () => {
  expect([sessionOf('qdr_a', runners), sessionOf('unprefixed', runners)]).toEqual(['ses_a', 'ses_b']);
  expect(sessionOf('facade-token', {})).toBe('ses_claimed');
});

test("a run's token that is not known never falls back to the header", () => {
  expect(() => sessionOf('expired', runners)).toThrow('no run that is active');
  expect(() => sessionOf('qdr_a', {})).toThrow('no run that is active');
});
