import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { temporaryFolder } from '../test/folder.js';
import { checkHomeWritable, makeFolder, readTextIfExists, writeFileAtomically } from './files.js';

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

it('makes the folders above a folder too, takes one that is there, and refuses a file', () => {
  const root = temporaryFolder();
  for (const folder of ['a/b/c', 'a/b']) makeFolder(`${root}/${folder}`, 0o700);
  expect(['a', 'a/b/c'].map((folder) => fs.statSync(`${root}/${folder}`).mode & 0o777)).toEqual([
    0o700, 0o700,
  ]);
  fs.writeFileSync(`${root}/file`, '');
  expect(() => makeFolder(`${root}/file`)).toThrow('EEXIST');
  expect(() => makeFolder(`${root}/file/below`)).toThrow('ENOTDIR');
});

it('refuses a home folder on a full disk', () => {
  const home = temporaryFolder();
  const full = { ...fs.statfsSync(home), blocks: 16, bfree: 0, bavail: 0 };
  const statfs = vi.spyOn(fs, 'statfsSync').mockReturnValue(full);
  onTestFinished(() => statfs.mockRestore());
  expect(() => checkHomeWritable(home)).toThrow(`${home} cannot be used: the disk is full`);
});

it('refuses a file that is not UTF-8, by name', () => {
  const file = `${temporaryFolder()}/prompt.md`;
  fs.writeFileSync(file, Buffer.from('pässword', 'latin1'));
  expect(() => readTextIfExists(file)).toThrow(`${file} is not UTF-8 text.`);
});

it('leaves a named pipe as it is', () => {
  const pipe = `${temporaryFolder()}/.env`;
  execFileSync('mkfifo', [pipe]);
  expect(() => writeFileAtomically(pipe, 'A=1')).toThrow('is a named pipe');
  expect(fs.statSync(pipe).isFIFO()).toBe(true);
});

it.each([
  ['ENOSPC', 'the disk is full', 'Free some space'],
  ['EROFS', 'read-only', 'QUARTERDECK_HOME'],
  ['EACCES', 'lacks permission', 'permissions'],
])('names the cause and the repair of %s, and keeps the old content', (code, cause, repair) => {
  const folder = temporaryFolder();
  const file = `${folder}/file`;
  fs.writeFileSync(file, 'old');
  const rename = vi.spyOn(fs, 'renameSync').mockImplementation(() => {
    throw Object.assign(new Error(code), { code, syscall: 'rename' });
  });
  onTestFinished(() => rename.mockRestore());
  expect(() => writeFileAtomically(file, 'new')).toThrow(
    expect.objectContaining({
      message: expect.stringMatching(`^${file} .*${cause}`),
      hint: expect.stringContaining(repair),
      retryable: false,
    }),
  );
  expect([fs.readdirSync(folder), fs.readFileSync(file, 'utf8')]).toEqual([['file'], 'old']);
});
