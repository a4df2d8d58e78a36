// Nothing that is shown of a log may depend on where a page, a scan or a file ends.
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { Deadline, Redactor } from '@quarterdeck/base';
import { openServer } from '@quarterdeck/contract-suite';
import { openLocalLog } from '@quarterdeck/supervisord-client';
import fc from 'fast-check';
import { afterAll, describe, expect, it } from 'vitest';
import { timeOfLine } from '../src/logs/line-times.js';
import { maskPassage } from '../src/logs/masking.js';
import { Matcher } from '../src/logs/matcher.js';
import { scanLog } from '../src/logs/scan.js';
import { matchesThatFit, newestFirst } from '../src/logs/search.js';
import { stackTracesIn } from '../src/logs/stack-traces.js';
import { server } from '../src/server.js';
import { serve } from './serve.js';

const PASSWORD = 'vqzj-wxkf-SECRET-ptyc';
const { daemon, call: callDirectly } = await serve({
  auth: { username: 'ops', password: PASSWORD },
  programs: '[program:app]\ncommand=true\nautostart=false',
});
const file = `${daemon.folder}/${fs.readdirSync(daemon.folder).find((name) => name.startsWith('app-stdout'))}`;
const redactor = new Redactor();
redactor.add(PASSWORD);
const clock = { toEpoch: (wall) => wall, isKnown: true };

const base64 = (word, n) => (word + createHash('sha512').update(`${n}`).digest('base64')).slice(0, 64);
const pem = (label, word, prefix, count) =>
  [
    `-----BEGIN ${label}-----`,
    ...Array.from({ length: count }, (_, n) => base64(word, n)),
    `${word}==`,
    `-----END ${label}-----`,
  ].map((line) => prefix + line);
const PIECES = [
  ['calm'],
  [''],
  ['NEEDLE 日本語 🚀'],
  ['\x1b[31mNEE\x1b[0mDLE in colour\r'],
  [`a${'x'.repeat(700)}NEEDLE${'é'.repeat(300)}`],
  Array(30).fill('filler '.repeat(40)),
  [`signed in with ${PASSWORD} ok`],
  ['NEEDLE password=SECRET1 at redis://u:SECRET2@db ok'],
  ['Traceback (most recent call last):', ...Array(12).fill('  File "a.py", line 1'), 'KeyError: NEEDLE'],
  ['Error: NEEDLE', ...Array(8).fill('    at run (a.js:1:1)')],
  pem('PRIVATE KEY', 'SECRET', '', 12),
  pem('RSA PRIVATE KEY', 'SECRET', 'web | ', 50),
  pem('CERTIFICATE', 'public', '', 12),
  ['TIME tick'],
  ['TIME NEEDLE'],
];
const START = Date.UTC(2026, 0, 1) / 1000;
const stamp = (n) => new Date((START + n) * 1000).toISOString();
const logs = fc.record({
  lines: fc
    .array(fc.constantFrom(...PIECES), { maxLength: 14, size: 'max' })
    .map((pieces) =>
      [['TIME up'], ...pieces].flatMap((piece, n) => piece.map((line) => line.replace('TIME', stamp(n)))),
    ),
  cuts: fc.array(fc.nat(), { maxLength: 4 }),
});

/** Writes the log, cut into rotated files at any byte, and gives its lines as a plain scan masks them. */
function write({ lines, cuts }) {
  const bytes = Buffer.from(`${lines.join('\n')}\n`);
  const edges = [bytes.length, ...cuts.map((cut) => cut % bytes.length).sort((a, b) => b - a), 0];
  for (let number = 0; number < 5; number++) {
    const name = number === 0 ? file : `${file}.${number}`;
    if (number < edges.length - 1) fs.writeFileSync(name, bytes.subarray(edges[number + 1], edges[number]));
    else fs.rmSync(name, { force: true });
  }
  const masked = maskPassage(
    { before: '', lines: lines.map((line) => line.replace(/\r$/, '')), after: '\n' },
    redactor,
  );
  expect(masked.join('\n')).not.toContain('SECRET');
  return masked;
}

function timesOf(lines) {
  let time;
  return lines.map((line) => (time = timeOfLine(line, clock) ?? time));
}

it('searches as a plain scan of the whole log does', async () => {
  const patterns = ['NEEDLE', '^x|^a|ok$', 'redacted', 'SECRET', 'public', 'line 1|at run'];
  const matchers = new Map(patterns.map((pattern) => [pattern, new Matcher(pattern)]));
  const query = fc.record({
    pattern: fc.constantFrom(...patterns),
    context: fc.nat(3),
    pageBytes: fc.integer({ min: 40, max: 3000 }),
    maxBytes: fc.option(fc.integer({ min: 1, max: 9000 }), { nil: Infinity, freq: 2 }),
    maxMatches: fc.integer({ min: 1, max: 40 }),
    since: fc.option(fc.integer({ min: START, max: START + 10 }), { nil: undefined, freq: 2 }),
  });
  const property = fc.asyncProperty(logs, query, async (written, { pattern, pageBytes, ...search }) => {
    const lines = write(written);
    const { context, maxBytes, maxMatches, since = 0 } = search;
    const [traces, times] = [context > 0 ? stackTracesIn(lines) : [], timesOf(lines)];
    const expected = [];
    for (let at = lines.length - 1, bytes = 0; at >= 0 && bytes < maxBytes; at--) {
      bytes += Buffer.byteLength(written.lines[at]) + 1;
      if (new RegExp(pattern).test(lines[at]) && times[at] >= since && expected.length < maxMatches)
        expected.push(at);
    }

    const log = await openLocalLog(file);
    const options = { ...search, matcher: matchers.get(pattern), deadline: Deadline.in(60_000) };
    const scan = await scanLog(log, options, { redactor, clock, pageBytes }, new AbortController().signal);
    await log.close();
    expect(scan.found.map(({ line }) => line)).toEqual(expected.map((at) => lines[at]));

    const matches = matchesThatFit(newestFirst([scan]));
    const wanted = expected.slice(0, matches.length).map((at) => {
      const trace = traces.find(({ first, last }) => first <= at && at <= last);
      return [Math.min(at - context, trace?.first ?? at), Math.max(at + context, trace?.last ?? at)];
    });
    const starts = (texts) => texts.map((text) => text.slice(0, 299));
    expect(
      starts(matches.reverse().flatMap(({ before, line, after }) => [...before, line, ...after])),
    ).toEqual(starts(lines.filter((_, at) => wanted.some(([first, last]) => first <= at && at <= last))));
  });
  await fc.assert(property, { seed: 1, numRuns: 80 }).finally(() => matchers.forEach((each) => each.close()));
});

describe.each([true, false])('with SUPERVISORD_API_ONLY=%s', (isApiOnly) => {
  const api = openServer(server, { ...daemon.env, SUPERVISORD_API_ONLY: 'true' });
  afterAll(api.close);
  const read = async (args) =>
    (await (isApiOnly ? api.call : callDirectly)('get_logs', { name: 'app', ...args })).data;
  // The API reaches no backup.
  const reachable = logs.map((log) => (isApiOnly ? { ...log, cuts: [] } : log));
  const counts = fc.integer({ min: 9, max: 30 });
  const runs = { seed: 2, numRuns: isApiOnly ? 4 : 10 };

  it('pages by offset through the lines of a plain scan', async () => {
    const moments = fc.option(fc.nat(6), { nil: undefined, freq: 2 });
    const property = fc.asyncProperty(reachable, counts, moments, async (written, count, moment) => {
      const lines = write(written);
      const since = moment === undefined ? undefined : stamp(moment);
      const seen = [];
      for (let offset = 0; offset !== undefined;) {
        const page = await read({ lines: count, offset, since });
        seen.unshift(...page.lines);
        offset = page.next_offset;
      }
      const times = timesOf(lines);
      expect(seen).toEqual(lines.filter((_, at) => times[at] >= START + (moment ?? 0)));
    });
    await fc.assert(property, runs);
  });

  it('pages by cursor through the lines of a plain scan', async () => {
    const property = fc.asyncProperty(reachable, counts, async (written, count) => {
      const lines = write(written);
      const seen = [];
      // The top of a log, before it had any file.
      let cursor = '0-e3b0c44298fc..0';
      while (seen.length < lines.length) {
        const page = await read({ lines: count, cursor });
        expect(page.lines).not.toEqual([]);
        seen.push(...page.lines);
        ({ cursor } = page);
      }
      expect(seen).toEqual(lines);
    });
    await fc.assert(property, runs);
  });
});
