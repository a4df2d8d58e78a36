import { Redactor } from '@quarterdeck/base';
import { expect, test } from 'vitest';
import { RunRedactor } from './run-redactor.js';

const shared = new Redactor();
for (const secret of ['postgres', 'xK7-tangerine']) shared.add(secret);
const redactor = new RunRedactor(shared, 'qdr_token');

test.each([
  { text: 'apt install postgresql; psql -U postgres' },
  {
    code: 'postgres://${user}:${password}@${host}',
    url: 'ftp://me:hunter2@files.test/',
    token: 'an example',
  },
  { path: '/home/xK7-tangerine/app', changed_files: ['xK7-tangerine.txt'], branch: 'fix/xK7-tangerine' },
])('leaves %j as it is', (value) => {
  expect(redactor.maskFields(value)).toEqual(value);
});

test.each([
  [{ text: 'It is xK7-tangerine.' }, { text: 'It is [redacted].' }],
  [
    { password: 'postgres', user: 'postgres' },
    { password: '[redacted]', user: 'postgres' },
  ],
  [{ client_id: 'xK7-tangerine' }, { client_id: '[redacted]' }],
  [{ file: 'A=xK7-tangerine\nB=1' }, { file: 'A=[redacted]\nB=1' }],
  [{ path: 'db://me:postgres@host' }, { path: 'db://me:[redacted]@host' }],
  [{ path: '/v1/models?key=xK7-tangerine&page=2' }, { path: '/v1/models?key=[redacted]&page=2' }],
  [{ key_id: 'Bearer xK7-tangerine' }, { key_id: 'Bearer [redacted]' }],
  [{ path: '/tmp/qdr_token' }, { path: '/tmp/[redacted]' }],
  [{ 'xK7-tangerine': 1 }, { '[redacted]': 1 }],
])('keeps the secret in %j out', (value, masked) => {
  expect(redactor.maskFields(value)).toEqual(masked);
});
