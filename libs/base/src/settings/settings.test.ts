import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { temporaryFolder } from '../../test/folder.js';
import { createContext } from '../context.js';
import { writeFileAtomically } from '../files.js';
import { formatDotenvEntry, parseDotenv } from './dotenv.js';
import { ensureHome, tokenFileIn } from './home.js';
import { setting } from './setting.js';
import { Settings } from './settings.js';

const named = (name: string) => ({ name, description: '' });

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
  expect(['A', 'B', 'C', 'D'].map((name) => settings.text(name))).toEqual(['flag', 'env', 'file', undefined]);
  expect(() => settings.require(setting.text(named('D')))).toThrow('unresolved op:// reference');
});

it.each([
  '\ufeffA=1\r\nB=two words\r\n',
  '  export A = 1  # one\n\n# note\nB="two words" # two',
  Buffer.from('\ufeffA=1\r\nB=two words', 'utf16le'),
])('reads a file as people save it (%#)', (content) => {
  const settings = settingsFrom(content);
  expect([settings.text('A'), settings.text('B')]).toEqual(['1', 'two words']);
});

it.each(['hunter2', 'B="hunter2', 'B=“hunter2”', 'B="a"hunter2'])(
  'names the line of %s, without quoting it',
  (line) => {
    const { problem } = settingsFrom(`A=1\n${line}\n`);
    expect(problem?.message).toContain('line 2');
    expect(problem?.message).not.toContain('hunter2');
  },
);

it('takes variables in a name only in a template', () => {
  const text = '${APP:-a}_$B = "x\\n" # c';
  expect(parseDotenv(text, '.env', { isTemplate: true })).toMatchObject([
    { name: '${APP:-a}_$B', value: 'x\n', written: '"x\\n"' },
  ]);
  expect(() => parseDotenv(text, '.env')).toThrow('expected NAME=value');
});

it('can name a pipe without waiting on it', () => {
  const file = path.join(temporaryFolder(), '.env');
  execFileSync('mkfifo', [file]);
  const settings = new Settings({ program: 'p', env: { QUARTERDECK_DOTENV: file }, readPipe: false });
  expect([settings.file, settings.problem]).toEqual([file, undefined]);
});

it('tells a missing setting from an unresolved one by its reason', () => {
  const settings = settingsFrom('A=op://v/i/f');
  expect(['A', 'B'].map((name) => settings.missing(named(name)).reason)).toEqual([
    'unresolved_reference',
    'not_set',
  ]);
});

it('takes a bare scheme for no secret', () => {
  expect(settingsFrom('A=sqlite://').secrets()).toEqual([]);
});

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
  expect(() => settings.get(setting.number(named('N')))).toThrow(
    expect.objectContaining({ hint: expect.stringContaining(settings.file!) }),
  );
  expect(() => settings.get(setting.boolean(named('N')))).toThrow('true or false');
  expect(() => settings.get(setting.url(named('N')))).toThrow('http://');
  expect(settings.get(setting.number(named('M'), { integer: true }))).toBe(2);
  expect(settings.get(setting.seconds(named('M')))).toBe(2000);
  expect(settings.require(setting.url(named('URL'))).host).toBe('h');
  expect(['P', 'Q'].map((name) => settings.get(setting.path(named(name))))).toEqual(
    ['sub/file', 'q'].map((name) => path.join(settings.env.HOME!, name)),
  );
  expect(settings.secrets()).toEqual(['s', 'p%40w', 'p@w']);
});

it('reports a named file that is missing', () => {
  expect(settingsFrom('', { QUARTERDECK_DOTENV: '~/none' }).problem?.message).toContain('does not exist');
});

it("masks other servers' secrets and the stored token, but no ordinary word or path", () => {
  const lines = [
    'OTHER_TOKEN=first-long-secret',
    'DB=postgres://me:second-long-secret@h/db',
    'SORT_KEY=name',
    'TLS_KEY=/etc/ssl/server.key',
  ];
  const settings = settingsFrom(lines.join('\n'), { MY_API_KEY: 'third-long-secret' });
  fs.writeFileSync(tokenFileIn(ensureHome(settings.home)), 'stored-token-1\n');
  const text = `first-long-secret second-long-secret third-long-secret stored-token-1 name /etc/ssl/server.key`;
  expect(createContext(settings, { write() {} }).redactor.mask(text)).toBe(
    `${'[redacted] '.repeat(4)}name /etc/ssl/server.key`,
  );
});

it('parses a setting once, and gives an unset one its default', () => {
  const settings = settingsFrom('ON=yes\nLIST=a, b,');
  const counted = setting.custom({ ...named('UNSET'), default: '7' }, (text) => ({ text }));
  expect(settings.get(counted)).toEqual({ text: '7' });
  expect(settings.get(counted)).toBe(settings.get(counted));
  expect(['ON', 'UNSET'].map((name) => settings.get(setting.boolean(named(name))))).toEqual([true, false]);
  expect(['LIST', 'UNSET'].map((name) => settings.get(setting.list(named(name))))).toEqual([['a', 'b'], []]);
  expect(settings.get(setting.number(named('UNSET')))).toBeUndefined();
});

it('takes the home folder from the file that it found there', () => {
  const HOME = temporaryFolder();
  fs.writeFileSync(`${ensureHome(`${HOME}/first`)}/.env`, 'QUARTERDECK_HOME=../second');
  const env = { HOME, QUARTERDECK_DOTENV: '~/first/.env' };
  expect(new Settings({ program: 'p', env }).home).toBe(`${HOME}/second`);
});

it('refuses a file in Windows-1252, by name', () => {
  const settings = settingsFrom(Buffer.from('A=pässword', 'latin1'));
  expect(settings.problem).toMatchObject({
    message: `${settings.file} is not UTF-8 text.`,
    hint: 'Save it as UTF-8.',
  });
  expect(settings.text('A')).toBeUndefined();
});

it('refuses a home folder of a newer format, also one that the file names', () => {
  const home = temporaryFolder();
  const problemWith = (format: string) => {
    fs.writeFileSync(path.join(home, 'format-version'), format);
    return settingsFrom(`QUARTERDECK_HOME=${home}`).problem;
  };
  expect(problemWith('1\n')).toBeUndefined();
  for (const format of ['2', '2-beta'])
    expect(problemWith(format)).toMatchObject({
      code: 'conflict',
      message: expect.stringContaining(`says "${format}"`),
    });
});
