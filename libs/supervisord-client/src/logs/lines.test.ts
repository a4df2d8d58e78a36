import fs from 'node:fs';
import { startSupervisord } from '@quarterdeck/testing';
import fc from 'fast-check';
import { afterAll, expect, it } from 'vitest';
import { LogFile, parseAddress, SupervisordClient } from '../index.js';
import { cursorAt, lastLines, linesAfter } from './lines.js';

const daemon = await startSupervisord({
  programs: '[program:a]\ncommand=true\nautostart=false\nstdout_logfile=%(here)s/a.log',
});
const client = new SupervisordClient(parseAddress(daemon.url));
afterAll(() => Promise.all([client.close(), daemon.stop()]));
const path = `${daemon.folder}/a.log`;
const log = () => new LogFile(client, 'a', 'stdout');
const texts = ({ lines }) => lines.map(({ text }) => text);

it('gives the last lines of arbitrary bytes, and leaves no traceback', async () => {
  const piece = fc.oneof(
    fc
      .constantFrom('\n', '\r\n', 'plain ', '🚀', '<&>', '\x1b\0', '日本語'.repeat(150))
      .map((text) => Buffer.from(text)),
    fc.uint8Array({ maxLength: 3 }),
  );
  // Decoders differ in how many marks they give a run of bad bytes.
  const squeeze = (line) => line.replace(/\ufffd+/g, '\ufffd');
  await fc.assert(
    fc.asyncProperty(
      fc.array(piece, { maxLength: 30, size: 'max' }),
      fc.integer({ min: 1, max: 5 }),
      async (pieces, count) => {
        fs.writeFileSync(path, Buffer.concat(pieces));
        const expected = fs.readFileSync(path, 'utf8').split(/\r?\n/);
        if (expected.at(-1) === '') expected.pop();
        expect(texts(await lastLines(log(), count)).map(squeeze)).toEqual(
          expected.slice(-count).map(squeeze),
        );
      },
    ),
    { seed: 4, numRuns: 12 },
  );
  expect(daemon.mainLog()).not.toContain('Traceback');
});

it('reads the end of a file above 2 GiB', async () => {
  fs.writeFileSync(path, '');
  fs.truncateSync(path, 5 * 2 ** 30);
  fs.appendFileSync(path, '\none\ntwo\n');
  const found = await lastLines(log(), 2);
  fs.truncateSync(path, 0);
  expect([texts(found), found.end]).toEqual([['one', 'two'], 5 * 2 ** 30 + 9]);
});

it('follows a cursor without repeats, and notices a rotated file that has regrown', async () => {
  fs.writeFileSync(path, 'one\ntwo');
  const cursor = await cursorAt(log(), 7);
  fs.appendFileSync(path, '\nthree\nfour\n');
  const next = await linesAfter(log(), cursor, 1);
  expect([texts(next), next.hasMore, next.rotated]).toEqual([['three'], true, false]);
  expect(texts(await linesAfter(log(), await cursorAt(log(), next.end), 5))).toEqual(['four']);
  fs.writeFileSync(path, 'a new and longer file\n');
  expect(await linesAfter(log(), cursor, 5)).toMatchObject({
    rotated: true,
    lines: [{ text: 'a new and longer file' }],
  });
  await expect(linesAfter(log(), 'x', 5)).rejects.toMatchObject({ code: 'invalid_input' });
});
