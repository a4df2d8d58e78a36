import fs from 'node:fs';
import { packageInfo } from '@quarterdeck/base';
import { expect, test } from 'vitest';
import { sqlitePackageFor } from './native.js';
import { buildHint, installHint } from './repair.js';

test.each([
  [9, 'better-sqlite3'],
  [10, 'better-sqlite3-13'],
  [11, 'better-sqlite3-13'],
])('Node-API %i loads %s', (nodeApi, name) => {
  expect(sqlitePackageFor(nodeApi)).toBe(name);
});

test.each([
  ['better-sqlite3', ' npm rebuild better-sqlite3 --ignore-scripts=false --prefix /project`'],
  ['better-sqlite3-13', ' npm run build-release --prefix /project/node_modules/better-sqlite3-13`'],
])('names the command and the folder that build %s', (name, hint) => {
  expect(buildHint(name, `/project/node_modules/${name}/lib/index.js`)).toContain(hint);
});

const { optionalDependencies } = JSON.parse(fs.readFileSync(`${packageInfo().root}/package.json`, 'utf8'));

test.each(Object.entries(optionalDependencies))(
  'installs %s in the version %s, in any folder',
  (name, version) => {
    const hint = installHint(name, { root: "/it's here", version: '1.0.0', isCheckout: false });
    expect(hint).toContain(`npm install ${name}@${version} `);
    expect(hint).toContain(`--prefix '/it'\\''s here/dist'\``);
  },
);
