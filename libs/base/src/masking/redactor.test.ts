import fc from 'fast-check';
import { expect, it } from 'vitest';
import { stripTerminalEscapes } from '../text/escapes.js';
import { Redactor } from './redactor.js';
import { maskCredentials } from './shapes.js';

it('masks a configured secret in each of its spellings', () => {
  const redactor = new Redactor();
  redactor.add('p@ss "word"');
  redactor.add('pw1');
  expect(redactor.mask('p@ss "word" p%40ss%20%22word%22 p@ss \\"word\\" p@ss\x1b[0m "word"')).toBe(
    '[redacted] [redacted] [redacted] [redacted]',
  );
  expect(redactor.mask('pw1 upw1ard https://me:s3@cret@host/', { byShape: true })).toBe(
    '[redacted] upw1ard https://me:[redacted]@host/',
  );
});

it.each([
  '{"url":"https://example.com","email":"me@example.com"}',
  '{"url":"http://localhost:8080","email":"me@example.com"}',
  'http://localhost:3000?email=me@example.com',
  'postgres://${user}:${password}@${host}',
  'postgres://me:<password>@host',
])('sees no URL password in %s', (text) => {
  expect(maskCredentials(text)).toBe(text);
});

it('forgets the oldest rotating tokens only', () => {
  const redactor = new Redactor();
  for (let count = 0; count <= 1000; count++) redactor.addRotating(`rotating-${count}-token`);
  expect(redactor.mask('rotating-0-token rotating-1-token')).toBe('rotating-0-token [redacted]');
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

function knowing(...secrets: string[]) {
  const redactor = new Redactor();
  secrets.forEach((secret) => redactor.add(secret));
  return redactor;
}

it.each([
  'apt install postgresql',
  'Connect to postgres as the user postgres.',
  'postgres://postgres@postgres/postgres',
  '/home/me/.local/share/quarterdeck/worktrees/1 on quarterdeck/ses_1',
  'password=postgres_admin; secret = postgres.connect()',
  'It listens on 5432.',
  'ftp://me:hunter2@files.test/ and API_KEY=abc',
  '\x1b[31mred\x1b[0m\r',
])('leaves %j as it was written', (text) => {
  expect(knowing('postgres', 'quarterdeck', '5432').mask(text)).toBe(text);
});

it.each([
  'postgres://postgres:#@db/postgres',
  'PGPASSWORD=# psql',
  '{"password": "#"}',
  '{\\"password\\":\\"#\\"}',
  'login --password #',
  "create user me with password '#';",
  'The password is #.',
  'Authorization: Bearer #',
  'curl -u me:# host',
])('masks an ordinary word where it is the credential, as in %s', (text) => {
  expect(knowing('postgres').mask(text.replace('#', 'postgres'))).toBe(text.replace('#', '[redacted]'));
});

it.each([
  'mysql -p# shop',
  'sshpass -p # ssh web',
  "redis-cli -a '#' ping",
  'redis-server --requirepass #',
  'auth=#',
  '{"user":"admin","pw":"#"}',
  "['login', '--password', '#']",
  'machine web login admin password #',
  'creds admin:#',
  'admin:#@tcp(db:3306)/shop',
])('masks an ordinary word in a log or a command, and only there, as in %s', (text) => {
  const [redactor, written] = [knowing('sunshine'), text.replace('#', 'sunshine')];
  expect(redactor.mask(written, { byShape: true })).toBe(text.replace('#', '[redacted]'));
  expect(redactor.mask(written)).toBe(written);
});

it.each([
  'password authentication failed for user "postgres"',
  'mkdir -p postgres/data',
  "spawned: 'postgres' as db:postgres",
  'psql -U postgres --app postgres',
])('leaves an ordinary word in the log line %s', (text) => {
  expect(knowing('postgres').mask(text, { byShape: true })).toBe(text);
});

it.each(['hunter2', 'xkqzvbnmtr', 'aqzeumwtoklibsyd', 'correct horse', 'S3cretPassword'])(
  'masks %s anywhere',
  (secret) => {
    expect(knowing(secret).mask(`with ${secret}.`)).toBe('with [redacted].');
  },
);

it('never masks a path, a branch or an id', () => {
  const kept = {
    path: '/deck-2024/a',
    branch: 'deck-2024',
    session_ids: ['deck-2024'],
    project_dir: '/deck-2024',
  };
  expect(knowing('deck-2024').maskFields({ rows: [{ ...kept, text: 'deck-2024' }] })).toEqual({
    rows: [{ ...kept, text: '[redacted]' }],
  });
});

it('shows no part of a secret, wherever the cut falls', () => {
  const redactor = knowing('ZZZZ-0000-ZZZZ');
  const property = fc.property(fc.nat(30), fc.integer({ min: 1, max: 50 }), (before, maxLength) => {
    const shown = redactor.mask(`${'a'.repeat(before)}ZZZZ-0000-ZZZZ rest`, { maxLength });
    expect(shown).not.toContain('Z');
    expect(shown.length).toBeLessThanOrEqual(maxLength);
  });
  fc.assert(property, { seed: 1 });
});

it.each([
  ['se-battery is set to correct-', 10, 8],
  ['ect-horse', 9, 9],
  ['ery well, cor', 0, 0],
  ['gres is not post', 0, 0],
])('measures the pieces of a secret at the ends of %j', (text, atStart, atEnd) => {
  const redactor = new Redactor();
  redactor.add('correct-horse-battery');
  redactor.add('postgres');
  expect(redactor.fragmentsIn(text)).toEqual({ atStart, atEnd });
});
