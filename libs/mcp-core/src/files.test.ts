import fs from 'node:fs';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, it } from 'vitest';
import { checkHomeWritable, writeFileAtomically } from './files.js';

it('writes through a link, also before its target exists', () => {
  const folder = temporaryFolder();
  fs.symlinkSync('target', `${folder}/link`);
  for (const content of ['first', 'second']) {
    writeFileAtomically(`${folder}/link`, content);
    expect(fs.readFileSync(`${folder}/target`, 'utf8')).toBe(content);
  }
});

it('refuses links that go round', () => {
  const link = `${temporaryFolder()}/link`;
  fs.symlinkSync('link', link);
  expect(() => writeFileAtomically(link, '')).toThrow('ELOOP');
});

it('takes a home folder that is yet to be made, unless a file is in its way', () => {
  const folder = temporaryFolder();
  checkHomeWritable(`${folder}/a/home`);
  fs.writeFileSync(`${folder}/a`, '', { mode: 0o700 });
  expect(() => checkHomeWritable(`${folder}/a/home`)).toThrow('cannot be written (ENOTDIR)');
});
