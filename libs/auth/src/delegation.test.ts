import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { actingAs, onBehalfOf, TOKEN_HOLDER, visibleOwner, watchAccess } from './index.js';

const user = { name: 'oauth:zoë', owner: 'oauth:zoë', scopes: ['todo:read'] } as const;

it("a service's call has the rights of the user that it names", () => {
  const acting = actingAs(TOKEN_HOLDER, onBehalfOf({ ...user, run: { sessionId: 's', token: 'secret' } }));
  expect(acting).toEqual({ ...user, via: 'shared-token' });
  expect([visibleOwner(acting), visibleOwner(actingAs(TOKEN_HOLDER, undefined))]).toEqual([
    user.owner,
    undefined,
  ]);
});

it('only an admin may name a user', () => {
  expect(() => actingAs({ ...user, scopes: ['write', 'runner'] }, onBehalfOf(TOKEN_HOLDER))).toThrow(
    'may not call',
  );
});

it("a user that cannot be read is refused, and never given the service's rights", () => {
  const encoded = fc.jsonValue().map((value) => Buffer.from(JSON.stringify(value)).toString('base64url'));
  const misfit = fc
    .constantFrom({ name: '' }, { owner: 'a\0' }, { owner: 7 }, { scopes: ['root'] }, { scopes: 'admin' })
    .map((change) => onBehalfOf({ ...user, ...change }));
  fc.assert(
    fc.property(fc.oneof(fc.jsonValue(), encoded, misfit), (named) => {
      expect(() => actingAs(TOKEN_HOLDER, named)).toThrow('cannot be read');
    }),
    { seed: 1 },
  );
});

it("an OAuth token's expiry ends a stream once, and no single call", () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const ended = [];
  for (const kind of ['call', 'stream'])
    watchAccess({ ...user, expiresAt: Date.now() + 5000 }, kind, () => ended.push(kind));
  vi.advanceTimersByTime(4000);
  expect(ended).toEqual([]);
  vi.advanceTimersByTime(9000);
  expect(ended).toEqual(['stream']);
});
