import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { placesInside } from './paths.js';

let top: string;
let project: string;

beforeAll(() => {
  top = temporaryFolder();
  // Deep enough for no run of `..` to leave the test's folder.
  project = path.join(top, '1/2/3/4/5/6/project');
  for (const folder of ['src/deep', '../project-2/deep'])
    fs.mkdirSync(path.join(project, folder), { recursive: true });
  const links = {
    in: 'src/deep',
    out: '../project-2/deep',
    broken: '../nothing',
    loop: 'loop',
    '../alias': project,
  };
  for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, path.join(project, name));
});

test.each(['.', 'new/file.txt', 'src/../file', 'in/file', '..file', '../project/file', '../alias/file'])(
  '%s is inside',
  async (file) => {
    expect(await placesInside(project, file)).toBeDefined();
    expect(await placesInside(path.join(project, '../alias'), `${project}/${file}`)).toBeDefined();
  },
);

test.each([
  '..',
  '/',
  '../project-2/file',
  'out/file',
  'out/../file',
  'in/../../file',
  'new/../out/file',
  'broken',
  'loop',
  '~/file',
  'file:///file',
  'nul\0',
])('%j is not', async (file) => {
  expect(await placesInside(project, file)).toBeUndefined();
});

test('a file written at an accepted path really lies in the folder', async () => {
  const parts = fc.array(fc.constantFrom('..', '.', '', 'src', 'deep', 'in', 'out', 'alias', 'project'), {
    maxLength: 5,
  });
  let written = 0;
  await fc.assert(
    fc.asyncProperty(parts, fc.constantFrom('file', 'broken'), async (folders, name) => {
      const file = [project, ...folders, name].join('/');
      if (!(await placesInside(project, file))) return;
      for (const form of [file, path.resolve(file)].filter((each) => fs.existsSync(path.dirname(each)))) {
        fs.writeFileSync(form, '');
        written += 1;
        expect(fs.realpathSync.native(form).startsWith(`${project}/`)).toBe(true);
      }
    }),
    { seed: 3, numRuns: 400 },
  );
  expect(written).toBeGreaterThan(100);
});
