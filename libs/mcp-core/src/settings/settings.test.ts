import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { writeFileAtomically } from '../files.js';
import { createContext } from '../server/context.js';
import { formatDotenvEntry, parseDotenv } from './dotenv.js';
import { Settings } from './settings.js';
import { loadToken } from './token.js';

function settingsFrom(content: string | Buffer, env = {}, flags = {}) {
  const folder = temporaryFolder();
  const file = path.join(folder, '.env');
  writeFileAtomically(file, content);
  const specs = [
    { name: 'A', description: '', secret: true },
    { name: 'URL', description: '' },
  ];
  return new Settings({
    program: 'p',
    specs,
    flags,
    env: { HOME: folder, QUARTERDECK_DOTENV: file, ...env },
  });
}

it('takes flag, then environment, then file, and skips empty values and references', () => {
  const settings = settingsFrom(
    'A=file\nB=file\nC=file\nD=op://v/i/f',
    { A: 'env', B: 'env', C: '' },
    { A: 'flag' },
  );
  expect(['A', 'B', 'C', 'D'].map((name) => settings.get(name))).toEqual(['flag', 'env', 'file', undefined]);
  expect(() => settings.require('D')).toThrow('unresolved op:// reference');
});

it.each([
  '\ufeffA=1\r\nB=two words\r\n',
  '  export A = 1  # one\n\n# note\nB="two words" # two',
  Buffer.from('\ufeffA=1\r\nB=two words', 'utf16le'),
])('reads a file as people save it (%#)', (content) => {
  const settings = settingsFrom(content);
  expect([settings.get('A'), settings.get('B')]).toEqual(['1', 'two words']);
});

it.each(['hunter2', 'B="hunter2', 'B=“hunter2”', 'B="a"hunter2'])(
  'names the line of %s, without quoting it',
  (line) => {
    const { problem } = settingsFrom(`A=1\n${line}\n`);
    expect(problem?.message).toContain('line 2');
    expect(problem?.message).not.toContain('hunter2');
  },
);

it('reads back any value that it wrote', () => {
  const unit = fc.constantFrom(...'\'"`$#\\n \n\r=é');
  const property = fc.property(fc.string({ unit }), (value) => {
    expect(parseDotenv(`${formatDotenvEntry('A', value)}\nB=1`, '.env').map((entry) => entry.value)).toEqual([
      value,
      '1',
    ]);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

it('checks typed values and says where to correct them', () => {
  const settings = settingsFrom('N=x\nM=2\nP=sub/file\nQ=~/q\nURL=http://u:p%40w@h\nA=s');
  expect(() => settings.number('N')).toThrow(
    expect.objectContaining({ hint: expect.stringContaining(settings.file!) }),
  );
  expect(() => settings.boolean('N')).toThrow('true or false');
  expect(() => settings.url('N')).toThrow('http://');
  expect(settings.number('M', { integer: true })).toBe(2);
  expect(settings.url('URL').host).toBe('h');
  expect([settings.path('P'), settings.path('Q')]).toEqual(
    ['sub/file', 'q'].map((name) => path.join(settings.env.HOME!, name)),
  );
  expect(settings.secrets()).toEqual(['s', 'p%40w', 'p@w']);
});

it('reports a named file that is missing', () => {
  expect(settingsFrom('', { QUARTERDECK_DOTENV: '~/none' }).problem?.message).toContain('does not exist');
});

it('generates one private token and keeps it', () => {
  const settings = settingsFrom('');
  const file = path.join(settings.home, 'token');
  expect(loadToken(settings)).toBe(loadToken(settings));
  expect([settings.home, file].map((name) => fs.statSync(name).mode & 0o777)).toEqual([0o700, 0o600]);
  fs.writeFileSync(file, '\n');
  expect(() => loadToken(settings)).toThrow('it is empty');
  expect(loadToken(settingsFrom('MCP_AUTH_TOKEN=mine'))).toBe('mine');
});

it("masks other servers' secrets and the stored token, but no ordinary word or path", () => {
  const lines = [
    'OTHER_TOKEN=first-long-secret',
    'DB=postgres://me:second-long-secret@h/db',
    'SORT_KEY=name',
    'TLS_KEY=/etc/ssl/server.key',
  ];
  const settings = settingsFrom(lines.join('\n'), { MY_API_KEY: 'third-long-secret' });
  const text = `first-long-secret second-long-secret third-long-secret ${loadToken(settings)} name /etc/ssl/server.key`;
  expect(createContext(settings, { write() {} }).redactor.clean(text)).toBe(
    `${'[redacted] '.repeat(4)}name /etc/ssl/server.key`,
  );
});
