import { temporaryFolder } from '@quarterdeck/testing';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { readForeignTable } from '../src/index.js';

test('reads a SQLite table by path or address, and names what is wrong', async () => {
  const file = `${temporaryFolder()}/old.db`;
  new Sqlite(file).exec("create table notes (text); insert into notes values ('a')").close();
  for (const address of [file, `sqlite+aiosqlite:///${file}`])
    expect(await readForeignTable(address, 'notes')).toEqual([{ text: 'a' }]);
  await expect(readForeignTable(file, 'other')).rejects.toThrow('no such table');
  await expect(readForeignTable('mysql://host/old', 'notes')).rejects.toMatchObject({
    code: 'invalid_input',
  });
});
