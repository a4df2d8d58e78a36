import fs from 'node:fs';
import path from 'node:path';
import { createContext, Settings } from '@quarterdeck/base';
import { cleanEnvironment, startPostgres } from '@quarterdeck/testing';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { acceptTokens, watchAccess } from '../index.js';
import { TokenStore } from './store.js';

let postgres;
beforeAll(async () => void (postgres = await startPostgres()));
afterAll(() => postgres.stop());

const alice = { name: 'alice', owner: 'alice', scopes: ['todo:write', 'read'], expires_at: null };

/** On PostgreSQL the server has a home folder of its own, as it would on another machine. */
async function open(kind) {
  const env = cleanEnvironment(kind === 'postgres' ? { DATABASE_URL: await postgres.createDatabase() } : {});
  const settingsOf = (each) => new Settings({ program: 'x', env: each });
  const store = await TokenStore.open(settingsOf(env));
  const elsewhere = kind === 'postgres' ? cleanEnvironment({ AUTH_DATABASE_URL: env.DATABASE_URL }) : env;
  const authenticate = acceptTokens(createContext(settingsOf(elsewhere), { write() {} }), 'shared');
  onTestFinished(async () => void (await Promise.all([store.close(), authenticate.close()])));
  return { store, authenticate, home: env.QUARTERDECK_HOME };
}

describe.each(['sqlite', 'postgres'])('on %s', (kind) => {
  it('a token works from its making until it is revoked, also for a stream that is open', async () => {
    const { store, authenticate } = await open(kind);
    await expect(authenticate('qdt_made-up')).rejects.toThrow('not known here');
    const { token } = await store.create(alice);
    const principal = await authenticate(token);
    expect(principal).toMatchObject({ name: 'alice', owner: 'alice', scopes: alice.scopes });
    const ended = new Promise((resolve) => watchAccess(principal, 'stream', resolve));
    expect([await store.revoke('alice'), await store.revoke('alice')]).toEqual([
      { changed: true },
      { changed: false },
    ]);
    expect(await ended).toMatchObject({ code: 'authentication', message: 'This token has been revoked.' });

    const second = await store.create(alice);
    expect(await authenticate(second.token)).toMatchObject({ owner: 'alice' });
    await expect(authenticate(token)).rejects.toThrow('revoked');
    await expect(store.revoke('alcie')).rejects.toMatchObject({ code: 'not_found' });
  });

  it('a name has one token at a time, and an expired one gives way', async () => {
    const { store, authenticate } = await open(kind);
    const old = await store.create({ ...alice, expires_at: Date.now() - 1 });
    const made = await Promise.allSettled([1, 2, 3].map(() => store.create(alice)));
    expect(made.map((each) => each.reason?.code ?? 'made').sort()).toEqual(['conflict', 'conflict', 'made']);
    await expect(authenticate(old.token)).rejects.toThrow('expired');
  });
});

it('stores only the hash', async () => {
  const { store, home } = await open('sqlite');
  const { token } = await store.create(alice);
  const stored = fs.readdirSync(home).map((name) => fs.readFileSync(path.join(home, name), 'latin1'));
  expect(stored.join()).toContain('alice');
  expect(stored.join()).not.toContain(token.slice(4, 20));
});

it('opens no database for another kind of token', async () => {
  const env = cleanEnvironment();
  const authenticate = acceptTokens(
    createContext(new Settings({ program: 'x', env }), { write() {} }),
    'shared',
  );
  expect([(await authenticate('shared')).name, await authenticate('other')]).toEqual([
    'shared-token',
    undefined,
  ]);
  expect(fs.existsSync(env.QUARTERDECK_HOME)).toBe(false);
});

it('accepts none while the database is down, and ends their streams, but keeps the shared token', async () => {
  const { store, authenticate } = await open('postgres');
  const { token } = await store.create(alice);
  const principal = await authenticate(token);
  await postgres.kill();
  expect(await new Promise((resolve) => watchAccess(principal, 'call', resolve))).toMatchObject({
    code: 'unavailable',
  });
  await expect(authenticate(token)).rejects.toMatchObject({ reason: 'tokens_unavailable' });
  expect(await authenticate('shared')).toMatchObject({ scopes: ['admin'] });
  await postgres.start();
  expect(await authenticate(token)).toMatchObject({ name: 'alice' });
});
