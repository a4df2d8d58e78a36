import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, it, onTestFinished, vi } from 'vitest';
import { add, idsIn, openNotes } from '../../test/notes.js';
import { loadSqlite } from './native.js';

async function open() {
  const home = temporaryFolder();
  const database = await openNotes({ QUARTERDECK_HOME: home });
  onTestFinished(() => database.close());
  return { database, file: path.join(home, 'notes.db') };
}

it.each([
  ['deleted', (file: string) => fs.rmSync(file)],
  ['replaced', (file: string) => (fs.renameSync(file, `${file}.old`), fs.writeFileSync(file, ''))],
])('acknowledges no write once its file is %s', async (_, disturb) => {
  const { database, file } = await open();
  disturb(file);
  const refusal = { code: 'not_configured', hint: expect.stringContaining('Restart') };
  await expect(add(database, 'a')).rejects.toMatchObject(refusal);
  await expect(database.db.insertInto('notes').values({ id: 'b', text: '' }).execute()).rejects.toMatchObject(
    refusal,
  );
  expect(await idsIn(database)).toEqual([]);
});

it('gives writes that queue behind a locked file one wait together, and a later write its own', async () => {
  const { database, file } = await open();
  const rival = new (await loadSqlite())(file).exec('begin immediate');
  const clock = vi.spyOn(performance, 'now').mockReturnValue(performance.now());
  onTestFinished(() => void (rival.close(), clock.mockRestore()));
  const pause = () => new Promise((resolve) => setTimeout(resolve, 20));
  const codes: string[] = [];
  for (const id of ['a', 'b', 'c']) add(database, id).catch(({ code }) => codes.push(code));
  await pause();
  clock.mockReturnValue(performance.now() + 16_000);
  await expect.poll(() => codes).toEqual(['unavailable', 'unavailable', 'unavailable']);

  const later = add(database, 'later');
  await pause();
  rival.exec('rollback');
  await later;
  expect(await idsIn(database)).toEqual(['later']);
});
