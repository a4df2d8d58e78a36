import { agentPrincipal, ANONYMOUS, TOKEN_HOLDER } from '@quarterdeck/auth';
import { expect, test } from 'vitest';
import { callerOf, runTokenOf } from './caller.js';

function requestOf(principal, token) {
  const headers = { authorization: `Bearer ${token}`, 'x-agent-session-id': 'ses_claimed' };
  return { principal, header: (name) => headers[name] };
}
const sessionOf = (principal, token) => callerOf(requestOf(principal, token)).sessionId;

test("a run's token outranks the session header", () => {
  expect(sessionOf(agentPrincipal('ses_a', 'qdr_a'), 'qdr_a')).toBe('ses_a');
  expect(sessionOf(agentPrincipal('ses_b', 'unprefixed'), 'unprefixed')).toBe('ses_b');
  expect(sessionOf(TOKEN_HOLDER, 'facade-token')).toBe('ses_claimed');
  expect(sessionOf(ANONYMOUS, 'facade-token')).toBe('ses_claimed');
});

test("a run's token that is not known never falls back to the header", () => {
  expect(() => sessionOf(ANONYMOUS, 'qdr_a')).toThrow('no run that is active');
  expect(runTokenOf(requestOf(ANONYMOUS, 'qdr_a'))).toBe('qdr_a');
});

test('the principal decides whose token goes to the coordinator, whatever the header says', () => {
  expect(runTokenOf(requestOf(agentPrincipal('ses_a', 'qdr_a'), 'qdr_b'))).toBe('qdr_a');
  expect(runTokenOf(requestOf(TOKEN_HOLDER, 'qdr_b'))).toBeUndefined();
});
