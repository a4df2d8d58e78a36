import { Redactor } from '@quarterdeck/base';
import { expect, it } from 'vitest';
import { maskPassage } from './masking.js';

const maskLines = (lines) => maskPassage({ before: '\n', lines, after: '\n' }, new Redactor());
const body = 'QUJD1abc'.repeat(8);
const block = (label) => [`-----BEGIN ${label}-----`, body, 'QUJD', `-----END ${label}-----`];

it.each(['RSA PRIVATE KEY', 'PGP PRIVATE KEY BLOCK'])('masks a %s behind a prefix on each line', (label) => {
  const lines = block(label).map((line) => `12:00:01 web | ${line}`);
  expect(maskLines(lines).slice(1, 3)).toEqual(Array(2).fill('12:00:01 web | [redacted]'));
});

it('leaves certificates and digests alone', () => {
  const lines = [...block('CERTIFICATE').slice(1), 'a1'.repeat(32), ...block('CERTIFICATE'), 'done'];
  expect(maskLines(lines)).toEqual(lines);
});

it('does not let a key on one line hide its neighbours', () => {
  expect(maskLines(['ready', block('PRIVATE KEY').join('\\n'), 'done'])).toEqual([
    'ready',
    '[redacted]',
    'done',
  ]);
});
