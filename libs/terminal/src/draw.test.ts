import fc from 'fast-check';
import stringWidth from 'string-width';
import { afterEach, expect, it, vi } from 'vitest';
import { draw } from './draw.js';
import { paintFor } from './terminal.js';
import { table } from './view.js';

afterEach(() => void vi.useRealTimers());

const lines = (view, width = 80, env = {}) =>
  draw(view, { width, paint: paintFor({ write() {} }, env), timeZone: 'Asia/Tokyo' }).split('\n');

const jobs = [
  { name: 'web', state: 'RUNNING', uptime_seconds: 3725, owner: null, tags: [], note: 'Serves\nthe  shop' },
  { name: 'nightly-report', state: 'FATAL', owner: null, tags: [], note: 'It could not reach the database' },
];
const jobTable = table(jobs, [
  'name',
  'state',
  { field: 'uptime_seconds', minor: true },
  'owner',
  'tags',
  'note',
]);

it('drops empty columns, and keeps each row on one line', () => {
  expect(lines([jobTable])).toEqual([
    'NAME            STATE    UPTIME  NOTE',
    'web             RUNNING  1h02m   Serves the shop',
    'nightly-report  FATAL    -       It could not reach the database',
  ]);
  expect(lines([table([], ['name'])])).toEqual(['']);
});

it('shortens texts first, then drops minor columns, then the rightmost, and says so', () => {
  expect(lines([jobTable], 55).at(-1)).toBe('nightly-report  FATAL    -       It could not reach th…');
  expect(lines([jobTable], 50).slice(2)).toEqual([
    'nightly-report  FATAL    It could not reach the d…',
    'No room for: uptime. --json has everything.',
  ]);
  expect(lines([jobTable], 24).slice(0, 3)).toEqual([
    'NAME            STATE',
    'web             RUNNING',
    'nightly-report  FATAL',
  ]);
  expect(lines([jobTable], 10)).toContain('nightly-report');
});

it('fits any text into any width, aligned and with every id whole', () => {
  const piece = fc.constantFrom('word', ' ', '\n', '\t', '牛乳', '🎉', '👨‍👩‍👧', 'e\u0301', '\u202e', '🇩🇪');
  const text = fc.array(piece, { maxLength: 40 }).map((pieces) => pieces.join(''));
  const row = fc.record({ title: text, id: fc.stringMatching(/^#[a-z]{1,20}$/), note: text });
  fc.assert(
    fc.property(
      fc.array(row, { minLength: 1, maxLength: 4 }),
      fc.integer({ min: 30, max: 130 }),
      (rows, width) => {
        const drawn = lines([table(rows, ['title', 'id', 'note'])], width);
        const start = drawn[0].indexOf('ID');
        expect(Math.max(...drawn.map((line) => stringWidth(line)))).toBeLessThanOrEqual(width);
        rows.forEach(({ id }, index) => {
          const [before, after] = drawn[index + 1].split(id);
          expect([stringWidth(before), after]).toEqual([start, expect.stringMatching(/^( |$)/)]);
        });
      },
    ),
    { seed: 1, numRuns: 100 },
  );
});

it('colours states, unless the column has a colour of its own for the row', () => {
  const style = ({ name }) => (name === 'web' ? 'yellow' : undefined);
  expect(lines([table(jobs, [{ field: 'state', style }])], 80, { FORCE_COLOR: '1' }).slice(1)).toEqual([
    '\x1b[33mRUNNING\x1b[0m',
    '\x1b[31mFATAL\x1b[0m',
  ]);
});

it.each([
  ['created_at', '2026-03-01T16:30:59.123Z', 'Mar 2 01:30'],
  ['created_at', '2026-03-01T16:30:00-05:00', 'Mar 2 06:30'],
  ['created_at', '2026-12-31T15:00:00Z', 'Jan 1 2027 00:00'],
  ['created_at', '2026-03-01', 'Mar 1'],
  ['created_at', '2025-03-01T16:30', 'Mar 1 2025 16:30'],
  ['created_at', '2026-13-01T00:00Z', '2026-13-01T00:00Z'],
  ['created_at', 'soon', 'soon'],
  ['title', '2026-03-01T16:30:59Z', '2026-03-01T16:30:59Z'],
  ['up_seconds', 59, '59s'],
  ['up_seconds', 61, '1m01s'],
  ['up_seconds', 90_000, '1d01h'],
  ['took_ms', 1250, '1.2s'],
  ['count', 0, '0'],
  ['ready', false, 'no'],
])('shows %s of %s as %s', (field, value, shown) => {
  vi.useFakeTimers({ now: new Date('2026-06-01T00:00:00Z'), toFake: ['Date'] });
  expect(lines([table([{ [field]: value }], [field])])[1]).toBe(shown);
});

it('labels facts, leaves out the empty ones and sets off a table', () => {
  const failure = { cause: 'build', log_lines: ['no space left'], steps: [{ name: 'plan', took_ms: 100 }] };
  const facts = {
    name: 'a',
    owner: null,
    tags: [],
    hosts: ['x', 'y'],
    reason: 'one two three four five',
    failure,
  };
  expect(lines([table([{ id: 1 }], ['id']), false, { facts }], 24)).toEqual([
    'ID',
    '1',
    '',
    'name    a',
    'hosts   x, y',
    'reason  one two three',
    '        four five',
    'failure',
    '  cause  build',
    '  log lines',
    '    no space left',
    '  steps',
    '    NAME  TOOK',
    '    plan  0.1s',
  ]);
});

it.each([
  ['Run `tool get-logs web --stderr` now', ['Run', '`tool get-logs web --stderr`', 'now']],
  ['See https://git.example.com/pull/42 now', ['See', 'https://git.example.com/pull/42', 'now']],
  ['  - one two three four five', ['  - one two three', '  four five']],
  ['```\none two three four five six\n```', ['```', 'one two three four five six', '```']],
  ['牛乳と卵を買って帰りに郵便局へ', ['牛乳と卵を買って帰り', 'に郵便局へ']],
])('wraps %j between words', (prose, wrapped) => {
  expect(lines([{ prose }], 20)).toEqual(wrapped);
  expect(lines([{ verbatim: prose }], 20)).toEqual(prose.split('\n'));
});
