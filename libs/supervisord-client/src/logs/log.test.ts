import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { pagesBackwards } from './lines.js';
import { openLocalLog } from './local-log.js';
import { excerptAfter, lastExcerpt } from './log.js';

function rotatingLog(backups) {
  const file = path.join(temporaryFolder(), 'out.log');
  fs.writeFileSync(file, '');
  return {
    file,
    rotate() {
      for (let number = backups - 1; number > 0; number--)
        if (fs.existsSync(`${file}.${number}`)) fs.renameSync(`${file}.${number}`, `${file}.${number + 1}`);
      fs.renameSync(file, `${file}.1`);
      fs.writeFileSync(file, '');
    },
    async read(cursor, count = 3) {
      const log = await openLocalLog(file);
      try {
        const excerpt = await (cursor ? excerptAfter(log, cursor, count) : lastExcerpt(log, count));
        return { ...excerpt, next: await excerpt.cursorAfter(excerpt.lines.length) };
      } finally {
        await log.close();
      }
    },
  };
}

it('gives every line once, however writes, rotations and reads interleave', async () => {
  await fc.assert(
    fc.asyncProperty(
      fc.array(fc.constantFrom('write', 'write', 'rotate', 'read'), { maxLength: 30, size: 'max' }),
      async (steps) => {
        const log = rotatingLog(40);
        const [written, seen] = [[], []];
        let page = await log.read();
        const read = async () => {
          page = await log.read(page.next);
          expect(page.gap).toBeUndefined();
          seen.push(...page.lines);
        };
        for (const step of steps) {
          if (step === 'rotate') log.rotate();
          else if (step === 'read') await read();
          else fs.appendFileSync(log.file, `line ${written.push(`line ${written.length + 1}`)}\n`);
        }
        do await read();
        while (page.hasMore);
        expect(seen).toEqual(written);
      },
    ),
    { seed: 1, numRuns: 40 },
  );
});

it('declares a gap when the log was cleared, and repeats no backup', async () => {
  const log = rotatingLog(3);
  fs.appendFileSync(log.file, 'old\n');
  log.rotate();
  fs.appendFileSync(log.file, 'seen\n');
  const { next } = await log.read();
  fs.rmSync(log.file);
  fs.writeFileSync(log.file, 'after the clearing\n');
  expect(await log.read(next)).toMatchObject({ gap: 'certain', lines: ['after the clearing'] });
  await expect(log.read('nonsense')).rejects.toThrow('not a log cursor');
});

it('pages backwards through whole lines', async () => {
  const { file } = rotatingLog(1);
  const written = Array.from({ length: 60_000 }, (_, index) => `行 ${index}`);
  fs.writeFileSync(file, `${written.join('\n')}\n`);
  const log = await openLocalLog(file);
  const pages = [];
  for await (const { lines } of pagesBackwards(log.current, await log.current.size())) pages.unshift(lines);
  await log.close();
  expect(pages.length).toBeGreaterThan(1);
  expect(pages.flat()).toEqual(written);
});

it('opens only regular files', async () => {
  expect(await openLocalLog(temporaryFolder())).toBeUndefined();
});

it('keeps its place when the file is replaced just after a read that found nothing new', async () => {
  let content = Buffer.from('old\n');
  const current = { size: async () => content.length, read: async (from, to) => content.subarray(from, to) };
  const log = { current, backups: async () => [] };
  const quiet = await excerptAfter(log, await (await lastExcerpt(log, 1)).cursorAfter(1), 5);
  content = Buffer.from('new\n');
  expect(await excerptAfter(log, await quiet.cursorAfter(0), 5)).toMatchObject({
    gap: 'certain',
    lines: ['new'],
  });
});
