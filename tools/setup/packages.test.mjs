import fs from 'node:fs';
import { sqlitePackageFor } from '@quarterdeck/database';
import { describe, expect, test, vi } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { checkNodeVersion, ensurePackages, installPackages } from './packages.mjs';

// Otherwise the log of `npm test` would tell of installs and failures that are only staged.
vi.spyOn(process.stderr, 'write').mockReturnValue(true);

const CI = 'npm ci --include=dev --include=optional --ignore-scripts';
const STAMP = 'node_modules/.quarterdeck-install.json';
const installed = (version) => ({ packages: { 'node_modules/zod': { version } } });
const lock = (version) => ({
  packages: { '': {}, ...installed(version).packages, 'node_modules/for-aix': { version, optional: true } },
});

function checkout({ manifest, npm = 'mkdir -p node_modules', cache = sandbox().root } = {}) {
  const box = sandbox();
  box.write('package.json', { engines: { node: '>=20.19' }, ...manifest });
  box.write('package-lock.json', lock('1.0.0'));
  box.program('bin/npm', npm);
  const env = { ...box.env, XDG_CACHE_HOME: cache };
  return { ...box, env, ensure: () => ensurePackages(box.root, env) };
}

test.each(['18.20.8', '20.9.0', '20.18.3'])('Node %s is too old', (version) => {
  expect(() => checkNodeVersion('>=20.19', version)).toThrow(
    `needs Node 20.19 or later, and this is ${version}`,
  );
});

test.each(['20.19.0', '22.0.0', '100.0.0'])('Node %s will do', (version) => {
  expect(() => checkNodeVersion('>=20.19', version)).not.toThrow();
});

test('installs once, and again when the lock file changes', async () => {
  const box = checkout();
  await box.ensure();
  await box.ensure();
  expect(box.calls()).toEqual([CI]);
  box.write('node_modules/.package-lock.json', installed('1.0.0'));
  box.write('package-lock.json', lock('2.0.0'));
  await box.ensure();
  expect(box.calls()).toEqual([CI, CI]);
});

test('keeps an install made by hand, until the ABI changes', async () => {
  const box = checkout();
  box.write('node_modules/.package-lock.json', installed('1.0.0'));
  await box.ensure();
  expect(box.calls()).toEqual([]);
  box.write(STAMP, box.read(STAMP).replace(/abi\d+/, 'abi1'));
  await box.ensure();
  expect(box.calls()).toEqual([CI]);
});

test('installs and builds an optional native package, and goes on if that fails', async () => {
  const box = checkout({ manifest: { optionalDependencies: { native: '1.0.0' } }, npm: '[ "$1" = ci ]' });
  box.write('node_modules/.package-lock.json', installed('1.0.0'));
  await box.ensure();
  await box.ensure();
  expect(box.calls()).toEqual([CI, 'npm rebuild native']);
});

test('prepares only the SQLite package that this Node loads', async () => {
  const optionalDependencies = { 'better-sqlite3': '12.0.0', 'better-sqlite3-13': '13.0.0' };
  const box = checkout({ manifest: { optionalDependencies } });
  await box.ensure();
  expect(box.calls()).toEqual([CI, `npm rebuild ${sqlitePackageFor()}`]);
});

test('compiling may follow later, without a second install', async () => {
  const box = checkout({ manifest: { optionalDependencies: { native: '1.0.0' } } });
  await installPackages(box.root, box.env);
  expect(box.calls()).toEqual([CI]);
  await box.ensure();
  expect(box.calls()).toEqual([CI, 'npm rebuild native']);
});

describe('the SQLite addon', () => {
  const ADDON = 'node_modules/better-sqlite3/build/Release/better_sqlite3.node';
  // Like the package's own install script, it compiles only where it finds no archive.
  const npm = `mkdir -p "$(dirname ${ADDON})"; [ "$1" = rebuild ] || exit 0
    tar -xzf "$npm_config_better_sqlite3_local_prebuilds"/* -C node_modules/better-sqlite3 2>/dev/null || echo "$ROOT" > ${ADDON}`;

  async function install(cache, integrity = 'sha512-one') {
    const box = checkout({ manifest: { optionalDependencies: { native: '1.0.0' } }, npm, cache });
    box.write('package-lock.json', {
      packages: { 'node_modules/better-sqlite3': { version: '12.0.0', integrity } },
    });
    await box.ensure();
    return { compiledIn: box.read(ADDON).trim(), root: box.root };
  }

  test('is compiled once for all checkouts, and again for another package', async () => {
    const cache = sandbox().root;
    const first = await install(cache);
    expect((await install(cache)).compiledIn).toBe(first.root);
    const other = await install(cache, 'sha512-two');
    expect(other.compiledIn).toBe(other.root);
    expect((await install(cache)).compiledIn).toBe(first.root);
  });

  test('is kept anew when its archive is damaged', async () => {
    const cache = sandbox();
    await install(cache.root);
    const archive = fs.readdirSync(cache.root, { recursive: true }).find((file) => file.endsWith('.tar.gz'));
    expect(archive).toContain(`node-${process.versions.node}-`);
    cache.write(archive, 'damaged');
    const second = await install(cache.root);
    expect((await install(cache.root)).compiledIn).toBe(second.root);
  });
});

test('a failed install is tried again', async () => {
  const box = checkout({ npm: 'mkdir -p node_modules; exit 1' });
  await expect(box.ensure()).rejects.toThrow('`npm ci` failed');
  await expect(box.ensure()).rejects.toThrow('`npm ci` failed');
});

test('leaves a linked node_modules alone', async () => {
  const box = checkout();
  fs.symlinkSync(box.at('elsewhere'), box.at('node_modules'));
  await expect(box.ensure()).rejects.toThrow('a link to a folder that is gone');
  fs.mkdirSync(box.at('elsewhere'));
  await box.ensure();
  expect([box.calls(), fs.readdirSync(box.at('elsewhere'))]).toEqual([[], []]);
});

test('names a missing lock file', async () => {
  const box = checkout();
  fs.rmSync(box.at('package-lock.json'));
  await expect(box.ensure()).rejects.toThrow('package-lock.json is missing');
});
