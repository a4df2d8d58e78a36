// The floor: an HTTP server that makes one durable commit for each request, and does nothing else.
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { loadSqlite } from '@quarterdeck/database';
import pg from 'pg';

type Commit = (body: string) => unknown;

async function onSqlite(): Promise<Commit> {
  const Sqlite = await loadSqlite();
  const db = new Sqlite(path.resolve('floor.db'));
  db.exec('pragma journal_mode = wal; pragma synchronous = full; pragma fullfsync = on');
  db.exec('create table floor (id integer primary key, body text)');
  const insert = db.prepare('insert into floor (body) values (?)');
  return (body) => insert.run(body);
}

async function onPostgres(url: string): Promise<Commit> {
  const client = new pg.Client(url);
  await client.connect();
  await client.query('create table floor (id bigserial primary key, body text)');
  return (body) => client.query('insert into floor (body) values ($1)', [body]);
}

const url = process.env.ORCHESTRATOR_DATABASE_URL;
const commit = url ? await onPostgres(url) : await onSqlite();
const server = http.createServer((request, response) => {
  let body = '';
  request.on('data', (chunk) => (body += chunk));
  request.on('end', async () => {
    await commit(body);
    response.end('{"ok":true}');
  });
});
server.listen(0, '127.0.0.1', () => {
  const { port } = server.address() as AddressInfo;
  console.error(JSON.stringify({ msg: 'listening', url: `http://127.0.0.1:${port}` }));
});
