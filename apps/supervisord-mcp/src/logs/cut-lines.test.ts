import { Redactor } from '@quarterdeck/base';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { maskPassage } from './masking.js';

const redactor = new Redactor();
redactor.add('zwölf-boxkämpfer');
const mask = (before, text, after) => maskPassage({ before, lines: [text], after }, redactor)[0];

it.each([
  ['ssword=hunter ok', 'ssword=[redacted] ok'],
  ['=hunter ok', '=[redacted] ok'],
  ['ter@db.test:5432/app ok', '[redacted]@db.test:5432/app ok'],
  ['//u:hunter@db ok', '[redacted]@db ok'],
  ['Xv9Jh4Bn6 ok', '[redacted] ok'],
  ["'x', 'ENV_A': 'hunter', 'ENV_B': 'two'}", '[redacted]'],
  ['\ufffdlf-boxkämpfer ok', '\ufffd[redacted] ok'],
])('takes %j for the rest of a credential where nothing before it can be read', (text, shown) => {
  expect(mask('', text, '\n')).toBe(shown);
});

it.each([
  '2026-01-01T10:00:00.123Z ready',
  '20260101T100000Z ready',
  'NullPointerException in worker_01',
  'line00001',
  't=12 level=info',
  'me@example.test signed in',
  'app@1.0.0 start',
  'Listening on http://localhost:8080',
  'Listening on http://[::1]',
  'Password: ',
])('leaves %j alone, though neither end is known', (text) => {
  expect(mask('', text, '')).toBe(text);
});

it('masks a secret that a cursor cuts inside a character', () => {
  expect(mask('\nis zwölf-boxk\ufffd', '\ufffdmpfer ok', '\n')).toBe('\ufffd[redacted] ok');
});

it('shows of each part of a line just what the whole line shows', () => {
  const secrets = ['token=QQQ', 'secret="Q Q"', 'ftp://u:QQ@h', `ghp_${'Q'.repeat(20)}`, 'zwölf-boxkämpfer'];
  const word = fc.constantFrom('a', 'plain', '\x1b[31mred\x1b[0m', ...secrets);
  fc.assert(
    fc.property(fc.array(word, { minLength: 1 }), fc.nat(), (words, offset) => {
      const line = words.join(' ');
      const at = offset % line.length;
      const [first, second] = [line.slice(0, at), line.slice(at)];
      const shown = mask('\n', first, `${second}\n`) + mask(`\n${first}`, second, '\n');
      expect(shown.replace('[redacted][redacted]', '[redacted]')).toBe(mask('\n', line, '\n'));
    }),
    { seed: 3, numRuns: 500 },
  );
});
