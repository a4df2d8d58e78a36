import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, it } from 'vitest';
import { logSinkFor } from './log-sink.js';

const AUDIT = '{"level":"notice","tool":"stop","msg":"audit"}\n';

function open(isTTY = true, home = path.join(temporaryFolder(), 'home')) {
  const shown = [];
  const stderr = { isTTY, write: (text) => shown.push(text) };
  return { sink: logSinkFor({ stderr, env: {} }, home), shown, home, file: path.join(home, 'audit.log') };
}

it('keeps audit lines off a terminal, in a private file', () => {
  const { sink, shown, file } = open();
  const other = '{"msg":"listening","text":"\\"msg\\":\\"audit\\""}\n';
  for (const line of [AUDIT, other, AUDIT]) sink.write(line);
  expect(fs.readFileSync(file, 'utf8')).toBe(AUDIT + AUDIT);
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  expect(shown).toEqual([expect.stringContaining(other)]);
});

it('leaves them on a stderr that is no terminal', () => {
  const { sink, shown, home } = open(false);
  sink.write(AUDIT);
  expect([shown, fs.existsSync(home)]).toEqual([[AUDIT], false]);
});

it('keeps one full file beside the present one', () => {
  const { sink, file, home } = open();
  for (let round = 0; round < 3; round++) {
    sink.write(AUDIT);
    fs.truncateSync(file, 5 * 1024 * 1024);
  }
  sink.write(AUDIT);
  expect(fs.readdirSync(home)).toEqual(['audit.log', 'audit.log.1']);
  expect([fs.readFileSync(file, 'utf8'), fs.statSync(`${file}.1`).size]).toEqual([AUDIT, 5 * 1024 * 1024]);
});

it.each([
  ['the file is a folder', ({ file }) => fs.mkdirSync(file, { recursive: true })],
  ['the home folder is a file', ({ home }) => fs.writeFileSync(home, '')],
])('prints the line if %s', (_, obstruct) => {
  const opened = open();
  obstruct(opened);
  opened.sink.write(AUDIT);
  expect(opened.shown).toEqual([expect.stringContaining(AUDIT)]);
});
