import fs from 'node:fs';
import pg from 'pg';
import { expect, it, onTestFinished } from 'vitest';
import { startPostgres } from './postgres.js';

async function query(url: string, text: string): Promise<any[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(text).finally(() => client.end())).rows;
}

it('gives separate databases, keeps them through a kill, and removes its data', async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.stop());
  const [first, second] = [await postgres.createDatabase(), await postgres.createDatabase()];
  await query(first, 'create table kept as select 1 as id');
  await expect(query(second, 'table kept')).rejects.toThrow('does not exist');
  const [{ data_directory: folder }] = await query(first, 'show data_directory');

  await postgres.kill();
  await expect(query(first, 'table kept')).rejects.toThrow('ECONNREFUSED');
  await postgres.start();
  expect(await query(first, 'table kept')).toEqual([{ id: 1 }]);

  await postgres.kill();
  await postgres.stop();
  await expect(query(first, 'table kept')).rejects.toThrow('ECONNREFUSED');
  expect(fs.existsSync(folder)).toBe(false);
});
