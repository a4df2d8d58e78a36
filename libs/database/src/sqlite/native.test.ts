import { expect, test } from 'vitest';
import { buildHint, sqlitePackageFor } from './native.js';

test.each([
  [9, 'better-sqlite3'],
  [10, 'better-sqlite3-13'],
  [11, 'better-sqlite3-13'],
])('Node-API %i loads %s', (nodeApi, name) => {
  expect(sqlitePackageFor(nodeApi)).toBe(name);
});

test.each([
  ['better-sqlite3', 'Run `npm rebuild better-sqlite3 --ignore-scripts=false` in /project ('],
  ['better-sqlite3-13', 'Run `npm run build-release` in /project/node_modules/better-sqlite3-13 ('],
])('names the command and the folder that build %s', (name, hint) => {
  expect(buildHint(name, `/project/node_modules/${name}/lib/index.js`)).toContain(hint);
});
