import { temporaryFolder } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { loadSqlite, readForeignTable } from '../src/index.js';

test('reads a SQLite table by path or address, and names what is wrong', async () => {
  const file = `${temporaryFolder()}/old.db`;
  const Sqlite = await loadSqlite();
  new Sqlite(file).exec("create table notes (text); insert into notes values ('a')").close();
  for (const address of [file, `sqlite+aiosqlite:///${file}`])
    expect(await readForeignTable(address, 'notes')).toEqual([{ text: 'a' }]);
  await expect(readForeignTable(file, 'other')).rejects.toThrow('no such table');
  await expect(readForeignTable('mysql://host/old', 'notes')).rejects.toMatchObject({
    code: 'invalid_input',
  });
});
