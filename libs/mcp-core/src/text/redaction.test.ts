import fc from 'fast-check';
import { expect, it } from 'vitest';
import { stripTerminalEscapes } from './escapes.js';
import { maskCredentials, Redactor } from './redaction.js';

it('masks a configured secret in each of its spellings', () => {
  const redactor = new Redactor();
  redactor.add('p@ss "word"');
  redactor.add('pw');
  expect(redactor.clean('p@ss "word" p%40ss%20%22word%22 p@ss \\"word\\" p@ss\x1b[0m "word"')).toBe(
    '[redacted] [redacted] [redacted] [redacted]',
  );
  expect(redactor.clean('pw upward https://me:s3@cret@host/')).toBe(
    '[redacted] upward https://me:[redacted]@host/',
  );
});

it.each([
  '{"url":"https://example.com","email":"me@example.com"}',
  '{"url":"http://localhost:8080","email":"me@example.com"}',
  'http://localhost:3000?email=me@example.com',
])('sees no URL password in %s', (text) => {
  expect(new Redactor().clean(text)).toBe(text);
});

it('forgets the oldest rotating tokens only', () => {
  const redactor = new Redactor();
  for (let count = 0; count <= 1000; count++) redactor.addRotating(`rotating-${count}-token`);
  expect(redactor.clean('rotating-0-token rotating-1-token')).toBe('rotating-0-token [redacted]');
});

it.each([
  ['DB_PASSWORD=abc next', 'DB_PASSWORD=[redacted] next'],
  ['{"api_key": "a b"}', '{"api_key": [redacted]}'],
  ['run --token abc --port 1', 'run --token [redacted] --port 1'],
  ['Authorization: Basic YTpi', 'Authorization: Basic [redacted]'],
  [`with ghp_${'a'.repeat(30)}`, 'with [redacted]'],
  ['password    = abc', 'password    = [redacted]'],
  ['"password" => "abc"', '"password" => [redacted]'],
  ['SECRET_KEY_BASE=abc', 'SECRET_KEY_BASE=[redacted]'],
  [
    [
      '-----BEGIN RSA PRIVATE',
      'KEY-----\nProc-Type: 4,ENCRYPTED\n\nYWJj\n-----END RSA PRIVATE',
      'KEY----- next',
    ].join(' '),
    '[redacted] next',
  ],
  ['12 tokens used', '12 tokens used'],
])('masks the credential in %s', (text, masked) => {
  expect(maskCredentials(text)).toBe(masked);
});

it('leaves nothing that a terminal would act on', () => {
  expect(stripTerminalEscapes('\x1b]0;title\x07\x1b[31mred\x1b[0m\tend\r\n')).toBe('red\tend\r\n');
  const unit = fc.constantFrom('\x1b', '[', ']', '\x07', '\x9b', '3', 'm', '\\', '\0', 'a');
  const isPlain = (text: string) =>
    [...stripTerminalEscapes(text)].every((char) => char >= ' ' && char <= '~');
  fc.assert(fc.property(fc.string({ unit }), isPlain), { seed: 1, numRuns: 500 });
});
