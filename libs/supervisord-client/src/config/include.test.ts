import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, it } from 'vitest';
import { filesMatching } from './include.js';

const folder = temporaryFolder();
for (const file of ['a/1.conf', 'a/2.ini', 'a/.3.conf', 'a/[x', 'a/sub.conf/4.conf', 'b/5.conf']) {
  fs.mkdirSync(path.dirname(`${folder}/${file}`), { recursive: true });
  fs.writeFileSync(`${folder}/${file}`, '');
}
fs.symlinkSync('a/sub.conf', `${folder}/link`);

it.each([
  ['a/*', ['a/1.conf', 'a/2.ini', 'a/[x']],
  ['a/.*', ['a/.3.conf']],
  ['[ab]/?.conf', ['a/1.conf', 'b/5.conf']],
  ['**/[!1-4].conf', ['b/5.conf']],
  ['a/[x', ['a/[x']],
  ['a/[9-0]*', []],
  ['link/../*.ini', ['a/2.ini']],
  ['missing/*', []],
])("matches %s as Python's glob does", (pattern, files) => {
  expect(filesMatching(`${folder}/${pattern}`)).toEqual(files.map((file) => `${folder}/${file}`));
});
