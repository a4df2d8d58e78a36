import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';
import {
  freePort,
  type RunningBin,
  startBin,
  startPostgres,
  temporaryFolder,
  type TestPostgres,
} from '@quarterdeck/testing';
import { build } from 'esbuild';
import { sql } from 'kysely';
import pg from 'pg';
import { afterAll, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { isDatabaseUnavailable, loadSqlite, sqlitePackageFor, tryLock } from '../src/index.js';
import { add, COUNT, CREATE, idsIn, openNotes } from './notes.js';

type Env = Record<string, string>;
let postgres: TestPostgres;
let script: string;

beforeAll(async () => {
  const folder = temporaryFolder();
  script = path.join(folder, 'process.mjs');
  fs.symlinkSync(path.join(packageInfo().root, 'node_modules'), path.join(folder, 'node_modules'));
  fs.copyFileSync(path.join(packageInfo().root, 'package.json'), path.join(folder, 'package.json'));
  [postgres] = await Promise.all([
    startPostgres(),
    build({
      entryPoints: [path.join(import.meta.dirname, 'process.ts')],
      outfile: script,
      tsconfig: path.join(packageInfo().root, 'tsconfig.base.json'),
      bundle: true,
      platform: 'node',
      format: 'esm',
      external: ['pg-native'],
      banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
    }),
  ]);
});
afterAll(() => postgres.stop());

const onSqlite = (): Env => ({ QUARTERDECK_HOME: temporaryFolder() });
const onPostgres = async (): Promise<Env> => ({ NOTES_DATABASE_URL: await postgres.createDatabase() });

const open: typeof openNotes = async (...args) => {
  const database = await openNotes(...args);
  onTestFinished(() => database.close());
  return database;
};

function heardBy(database: Awaited<ReturnType<typeof open>>, channel = 'notes'): (string | undefined)[] {
  const heard: (string | undefined)[] = [];
  database.listen(channel, (payload) => heard.push(payload));
  return heard;
}

/** Starts them all, and lets them act at the same moment. */
async function race(count: number, args: string[], env: Env = {}): Promise<RunningBin[]> {
  const all = Array.from({ length: count }, () => startBin(script, args, env));
  onTestFinished(async () => void (await Promise.all(all.map((each) => each.stop('SIGKILL')))));
  await expect
    .poll(() => all.map(({ output }) => output.stdout + output.stderr))
    .toEqual(all.map(() => 'ready\n'));
  for (const { child } of all) child.stdin.write('go\n');
  return all;
}

async function administer(url: string, statements: string): Promise<any[]> {
  const client = new pg.Client(url);
  await client.connect();
  return (await client.query(statements).finally(() => client.end())).rows;
}

describe.each([
  ['sqlite', onSqlite],
  ['postgres', onPostgres],
] as const)('on %s', (kind, newPlace) => {
  it('keeps text as it is, and gives big integers, counts and sums as numbers', async () => {
    const database = await open(await newPlace());
    const note = { id: 'a', text: `'; drop table notes; -- \\ $1 ? é 🚢`, amount: 2 ** 52 };
    const { numInsertedOrUpdatedRows } = await database.db
      .insertInto('notes')
      .values(note)
      .executeTakeFirst();
    const { rows } = await sql`select count(*) as count, sum(amount) as sum from notes`.execute(database.db);
    expect([database.kind, numInsertedOrUpdatedRows, rows]).toEqual([kind, 1n, [{ count: 1, sum: 2 ** 52 }]]);
    expect(await database.db.selectFrom('notes').selectAll().execute()).toEqual([note]);
  });

  it('stores text with a NUL in it', async () => {
    const database = await open(await newPlace());
    await add(database, 'a\0b');
    expect(await idsIn(database)).toEqual([kind === 'sqlite' ? 'a\0b' : 'a\uFFFDb']);
  });

  it('shows nothing of a transaction before its commit, nor after its failure', async () => {
    const database = await open(await newPlace());
    const heard = heardBy(database);
    const write = database.write(async (trx) => {
      await trx.insertInto('notes').values({ id: 'a', text: '' }).execute();
      await database.notify(trx, 'notes', 'a');
      expect(await idsIn(database)).toEqual([]);
      await trx.insertInto('notes').values({ id: 'a', text: '' }).execute();
    });
    await expect(write).rejects.toMatchObject({ code: 'conflict' });
    await add(database, 'b');
    expect([await idsIn(database), heard]).toEqual([['b'], ['b']]);
  });

  it('keeps the order of statements sent ahead, and fails with the first that fails', async () => {
    const database = await open(await newPlace());
    const heard = heardBy(database);
    const addAhead = (ids: string[], then?: (trx: any) => Promise<unknown>) =>
      database.write(async (trx) => {
        for (const id of ids)
          await database.sendAhead(trx, trx.insertInto('notes').values({ id, text: '' }).compile());
        return then?.(trx);
      });
    const read = (trx: any) => trx.selectFrom('notes').select('id').execute();
    expect(await addAhead(['a'], read)).toEqual([{ id: 'a' }]);
    for (const then of [undefined, read, (trx: any) => database.notify(trx, 'notes', 'never')]) {
      await expect(addAhead(['b', 'a', 'c'], then)).rejects.toMatchObject({ code: 'conflict' });
    }
    await addAhead(['d']);
    expect([await idsIn(database), heard]).toEqual([['a', 'd'], []]);
  });

  it('notifies itself at once and others soon, each once, in order and by channel', async () => {
    const place = await newPlace();
    const [here, there] = [await open(place), await open(place)];
    const [heardHere, heardThere, elsewhere] = [heardBy(here), heardBy(there), heardBy(there, 'other')];
    const gone = vi.fn();
    there.listen('notes', gone)();
    const sent = ['same', 'same', `it's \\ "odd" \0 🚢`];
    const ended = await here.write(async (trx) => {
      for (const payload of sent) await here.notify(trx, 'notes', payload);
      return trx;
    });
    expect(heardHere).toEqual(sent);
    await expect.poll(() => heardThere).toEqual(sent);
    await add(there, 'reply');
    await expect.poll(() => heardHere).toEqual([...sent, 'reply']);
    expect([elsewhere, gone.mock.calls]).toEqual([[], []]);
    await expect(here.notify(ended, 'notes', 'late')).rejects.toThrow('open transaction');
  });

  it('finishes the writes under way before it closes, and refuses later ones', async () => {
    const place = await newPlace();
    const database = await open(place);
    await Promise.all([add(database, 'a'), add(database, 'b'), database.close()]);
    await expect(add(database, 'c')).rejects.toSatisfy(isDatabaseUnavailable);
    await expect(idsIn(database)).rejects.toSatisfy(isDatabaseUnavailable);
    expect(await idsIn(await open(place))).toEqual(['a', 'b']);
  });

  it('upgrades an old schema, and refuses a newer or a different one', async () => {
    const place = await newPlace();
    await add(await open(place), 'old');
    expect(await idsIn(await open(place, [CREATE, COUNT]))).toEqual(['migrations', 'old']);
    await expect(open(place)).rejects.toMatchObject({
      code: 'conflict',
      message: expect.stringMatching(/newer Quarterdeck.*version 2.*"count".*version 1/),
      hint: expect.stringContaining('Upgrade'),
    });
    await expect(open(place, [CREATE, { ...COUNT, name: 'fork' }])).rejects.toThrow(
      'a different Quarterdeck',
    );
  });

  it('refuses to go on once a newer process has migrated, and changes nothing', async () => {
    const place = await newPlace();
    const [reader, writer] = [await open(place), await open(place)];
    const newer = await open(place, [CREATE, COUNT]);
    const refusal = {
      code: 'unavailable',
      message: expect.stringMatching(/newer Quarterdeck.*"count"/),
      hint: expect.stringContaining('Restart'),
    };
    const failureOf = (work: Promise<unknown>) => work.catch((error: unknown) => error);
    // On SQLite a write does not depend on the notification.
    if (kind === 'postgres') await expect.poll(() => failureOf(writer.ping())).toMatchObject(refusal);
    await expect(add(writer, 'late')).rejects.toMatchObject(refusal);
    await expect.poll(() => failureOf(idsIn(reader))).toMatchObject(refusal);
    expect(await idsIn(newer)).toEqual(['migrations']);
  });

  it('migrates once and loses no update when four processes start together', async () => {
    const place = await newPlace();
    const all = await race(4, ['count'], place);
    const ends = await Promise.all(all.map(async ({ exited, output }) => [await exited, output.stderr]));
    expect(ends).toEqual(all.map(() => [0, '']));
    const { db } = await open(place, [CREATE, COUNT]);
    expect(await db.selectFrom('notes').select(['id', 'amount']).orderBy('id').execute()).toEqual([
      { id: 'migrations', amount: 1 },
      { id: 'total', amount: 80 },
    ]);
  });

  it('is left whole by a process killed in mid-migration', async () => {
    const place = await newPlace();
    const [migrator] = await race(1, ['stall'], place);
    await expect.poll(() => migrator!.output.stdout).toContain('stalled');
    await migrator!.stop('SIGKILL');
    expect(await idsIn(await open(place, [CREATE, COUNT]))).toEqual(['migrations']);
  });

  it('keeps every write that a killed process saw acknowledged', async () => {
    const place = await newPlace();
    const database = await open(place);
    const heard = heardBy(database);
    const [writer] = await race(1, ['write'], place);
    await expect.poll(() => heard).toContain('note-20');
    await writer!.stop('SIGKILL');
    const acknowledged = writer!.output.stdout.match(/note-\d+(?=\n)/g) ?? [];
    expect(acknowledged).toContain('note-19');
    expect(await idsIn(database)).toEqual(expect.arrayContaining(acknowledged));
  });
});

describe('SQLite', () => {
  it('is a private file that syncs each commit', async () => {
    const place = onSqlite();
    const database = await open(place);
    const file = path.join(place.QUARTERDECK_HOME!, 'notes.db');
    expect([database.description, fs.statSync(file).mode & 0o777]).toEqual([`SQLite file ${file}`, 0o600]);
    const { rows } = await database.write((trx) =>
      sql`select * from pragma_synchronous, pragma_journal_mode, pragma_foreign_keys`.execute(trx),
    );
    expect(rows).toEqual([{ synchronous: 2, journal_mode: 'wal', foreign_keys: 1 }]);
  });

  it('waits for a rival writer without blocking the process', async () => {
    const place = onSqlite();
    const [first, second] = [await open(place), await open(place)];
    let waiting: Promise<void> | undefined;
    await first.write(async () => {
      waiting = add(second, 'a');
      await new Promise((resolve) => setTimeout(resolve, 20));
      expect(await idsIn(second)).toEqual([]);
    });
    await waiting;
    expect(await idsIn(first)).toEqual(['a']);
  });

  it('opens and reads while another connection holds the write lock', async () => {
    const place = onSqlite();
    const holder = await open(place);
    await add(holder, 'a');
    await holder.write(async () => {
      const late = await open(place);
      await late.ping();
      expect(await idsIn(late)).toEqual(['a']);
    });
  });

  it('tells a listener that fell far behind to look again', async () => {
    const place = onSqlite();
    const [here, there] = [await open(place), await open(place)];
    const heard = heardBy(there);
    await here.write((trx) =>
      sql`insert into process_notifications values (1, '', '[]'), (1099, '', '[]')`.execute(trx),
    );
    await add(here, 'a');
    await expect.poll(() => heard).toEqual([undefined, 'a']);
    expect((await sql`select id from process_notifications`.execute(here.db)).rows).toEqual([
      { id: 1099 },
      { id: 1100 },
    ]);
  });

  it('reports a full disk as unavailable, and works on', async () => {
    const database = await open(onSqlite());
    await database.write((trx) => sql`pragma max_page_count = 20`.execute(trx));
    const write = add(database, 'big', 'x'.repeat(500_000));
    await expect(write).rejects.toSatisfy(isDatabaseUnavailable);
    await expect(write).rejects.toMatchObject({
      reason: 'database_unwritable',
      message: expect.stringContaining('notes.db cannot be written: the disk is full'),
      hint: expect.stringContaining('Free some space'),
    });
    await add(database, 'small');
    expect(await idsIn(database)).toEqual(['small']);
  });

  it('names a file that it cannot use, and leaves it alone', async () => {
    const place = onSqlite();
    const file = path.join(place.QUARTERDECK_HOME!, 'notes.db');
    fs.writeFileSync(file, 'my shopping list, not a database');
    await expect(open(place)).rejects.toThrow(`${file} is damaged`);
    expect(fs.readFileSync(file, 'utf8')).toBe('my shopping list, not a database');
    fs.rmSync(file);
    fs.mkdirSync(file);
    await expect(open(place)).rejects.toThrow(`${file} cannot be opened`);
  });

  it('says what to run when better-sqlite3 is missing or not built', async () => {
    await expect(loadSqlite(() => Promise.reject(new Error('Cannot find package')))).rejects.toMatchObject({
      code: 'not_configured',
      hint: expect.stringContaining('npm install'),
    });
    const Real = await loadSqlite();
    const Unbuilt = Real.bind(undefined, ':memory:', {
      nativeBinding: path.join(temporaryFolder(), 'none.node'),
    });
    await expect(loadSqlite(async () => ({ default: Unbuilt as typeof Real }))).rejects.toMatchObject({
      code: 'not_configured',
      hint: expect.stringMatching(
        sqlitePackageFor() === 'better-sqlite3'
          ? /npm rebuild better-sqlite3/
          : /npm run build-release.*better-sqlite3-13/,
      ),
    });
  });
});

describe('PostgreSQL', () => {
  it('outlives a killed server, keeps its commits and listens again', async () => {
    const place = await onPostgres();
    const [here, there] = [await open(place), await open(place)];
    await add(here, 'before');
    const heard = heardBy(there, 'after');
    const interrupted = here.write(async (trx) => {
      await trx.insertInto('notes').values({ id: 'undone', text: '' }).execute();
      await postgres.kill();
    });
    await expect(interrupted).rejects.toSatisfy(isDatabaseUnavailable);
    await expect(idsIn(here)).rejects.toSatisfy(isDatabaseUnavailable);
    await postgres.start();
    await expect.poll(() => heard).toEqual([undefined]);
    await here.write((trx) => here.notify(trx, 'after', 'back'));
    await expect.poll(() => heard).toEqual([undefined, 'back']);
    expect(await idsIn(there)).toEqual(['before']);
  });

  it('fails all that waits for a suspended server, closes without it, and works on once it is back', async () => {
    const place = await onPostgres();
    const [here, closing, there] = [await open(place), await open(place), await open(place)];
    const heard = heardBy(there);
    const [leaver] = await race(1, ['close'], place);
    await expect.poll(() => leaver!.output.stdout).toContain('opened');
    let resume = (): void => undefined;
    onTestFinished(() => resume());
    const interrupted = closing.write(async (trx) => {
      await trx.insertInto('notes').values({ id: 'undone', text: '' }).execute();
      resume = postgres.suspend();
      leaver!.child.kill('SIGUSR2');
      const waiting = [
        idsIn(here),
        add(here, 'never'),
        here.ping(),
        open(place),
        trx.selectFrom('notes').selectAll().execute(),
      ];
      void closing.close();
      for (const outcome of await Promise.allSettled(waiting)) {
        expect(outcome).toMatchObject({
          reason: { code: 'unavailable', message: expect.stringMatching(/not answer/) },
        });
      }
    });
    await expect(interrupted).rejects.toSatisfy(isDatabaseUnavailable);
    await closing.close();
    expect(await leaver!.exited).toBe(0);

    resume();
    await add(here, 'after');
    await expect.poll(() => heard).not.toEqual([]);
    expect(await idsIn(there)).toEqual(['after']);
  });

  it('lets a slow query finish while the server answers others', async () => {
    const { db } = await open(await onPostgres());
    expect((await sql`select 1 as one from pg_sleep(2.5)`.execute(db)).rows).toEqual([{ one: 1 }]);
  });

  it.each([
    [
      "do $$ begin raise 'No space left on device' using errcode = '53100'; end $$",
      'No space left',
      'Free some space',
    ],
    ['set transaction read only; delete from notes', 'read-only', 'primary'],
  ])('names the cause and the repair of %s', async (statement, cause, repair) => {
    const database = await open(await onPostgres());
    await expect(database.write((trx) => sql.raw(statement).execute(trx))).rejects.toMatchObject({
      reason: 'database_unwritable',
      message: expect.stringContaining(cause),
      hint: expect.stringContaining(repair),
    });
  });

  it('runs the loser of a deadlock again, and notifies once', async () => {
    const place = await onPostgres();
    await administer(
      place.NOTES_DATABASE_URL!,
      `alter database ${new URL(place.NOTES_DATABASE_URL!).pathname.slice(1)} set deadlock_timeout = 20`,
    );
    const database = await open(place);
    await Promise.all([add(database, 'a'), add(database, 'b')]);
    const heard = heardBy(database);
    let locks = 0;
    const cross = (first: string, second: string) =>
      database.write(async (trx) => {
        await database.notify(trx, 'notes', first);
        await sql`update notes set amount = amount + 1 where id = ${first}`.execute(trx);
        locks++;
        await vi.waitUntil(() => locks >= 2, 20_000);
        await sql`update notes set amount = amount + 1 where id = ${second}`.execute(trx);
      });
    await Promise.all([cross('a', 'b'), cross('b', 'a')]);
    expect(locks).toBeGreaterThan(2);
    expect(heard.sort()).toEqual(['a', 'b']);
    expect(await database.db.selectFrom('notes').select('amount').execute()).toEqual([
      { amount: 2 },
      { amount: 2 },
    ]);
  });

  it('does not pass off a spoilt transaction as committed', async () => {
    const database = await open(await onPostgres());
    const write = database.write((trx) => sql`select 1 / 0`.execute(trx).catch(() => undefined));
    await expect(write).rejects.toThrow('earlier error');
  });

  it('turns a payload that is too long into "look again"', async () => {
    const place = await onPostgres();
    const [here, there] = [await open(place), await open(place)];
    const heard = heardBy(there);
    await here.write((trx) => here.notify(trx, 'notes', 'é'.repeat(4_000)));
    await expect.poll(() => heard).toEqual([undefined]);
  });

  it('commits durably even where the address says otherwise', async () => {
    const url = `${await postgres.createDatabase()}?options=-c%20synchronous_commit%3Doff`;
    const { db } = await open({ NOTES_DATABASE_URL: url });
    expect((await sql`show synchronous_commit`.execute(db)).rows).toEqual([{ synchronous_commit: 'on' }]);
  });

  it('names sslrootcert for a certificate that it does not trust, and then uses TLS', async () => {
    const url = await postgres.createDatabase();
    const plain = await open({ NOTES_DATABASE_URL: url });
    const { rows } = await sql<{ data_directory: string }>`show data_directory`.execute(plain.db);
    const cwd = rows[0]!.data_directory;
    const request =
      'req -x509 -newkey rsa:2048 -nodes -keyout server.key -out server.crt -subj /CN=db -addext subjectAltName=IP:127.0.0.1';
    execFileSync('openssl', request.split(' '), { cwd, stdio: 'ignore' });
    const { uid, gid } = fs.statSync(cwd);
    for (const file of ['server.key', 'server.crt']) fs.chownSync(path.join(cwd, file), uid, gid);
    await administer(url, 'alter system set ssl = on');
    await administer(url, 'select pg_reload_conf()');

    const secure = `${url}?sslmode=verify-full`;
    await expect
      .poll(() => open({ NOTES_DATABASE_URL: secure }).catch((thrown: unknown) => thrown))
      .toMatchObject({ code: 'not_configured', hint: expect.stringContaining('sslrootcert=') });
    const { db } = await open({ NOTES_DATABASE_URL: `${secure}&sslrootcert=${cwd}/server.crt` });
    const own = await sql`select ssl from pg_stat_ssl where pid = pg_backend_pid()`.execute(db);
    expect(own.rows).toEqual([{ ssl: true }]);
  });

  it('starts in no database that cannot hold every character, but keeps one that is in use', async () => {
    const url = `${await postgres.createDatabase()}_latin`;
    const create = `create database ${new URL(url).pathname.slice(1)} encoding LATIN1 template template0`;
    await administer(url.replace(/_latin$/, ''), create);
    const refusal = { code: 'not_configured', hint: expect.stringContaining('UTF8') };
    await expect(open({ NOTES_DATABASE_URL: url })).rejects.toMatchObject(refusal);

    await administer(
      url,
      `create schema quarterdeck_notes;
      create table quarterdeck_notes.schema_migrations (version integer, name text, applied_at text)`,
    );
    const database = await open({ NOTES_DATABASE_URL: url });
    await add(database, 'é');
    await expect(add(database, '😀')).rejects.toMatchObject(refusal);
  });

  it('explains a bad address without showing its password', async () => {
    const url = await postgres.createDatabase();
    const { password, port } = new URL(url);
    expect((await open({ NOTES_DATABASE_URL: url })).description).toMatch(
      /^PostgreSQL database test_\d+ at 127.0.0.1:\d+$/,
    );
    for (const [address, code, words] of [
      [url.replace(password, `${password}x`), 'not_configured', 'password authentication failed'],
      [`${url}_absent`, 'not_configured', 'does not exist'],
      [url.replace(password, `${password}#`), 'not_configured', 'NOTES_DATABASE_URL cannot be used'],
      [url.replace('postgres:', 'mysql:'), 'not_configured', 'starts with postgres://'],
      [url.replace(port, String(await freePort())), 'unavailable', 'ECONNREFUSED'],
    ] as const) {
      const error = await open({ NOTES_DATABASE_URL: address }).catch((thrown) => thrown);
      expect(error).toMatchObject({ code, message: expect.stringContaining(words) });
      expect(error.message + error.hint).not.toContain(password);
    }
  });
});

describe('DATABASE_URL', () => {
  it('serves several servers, each in its own schema, also once other tables have joined', async () => {
    const place = { DATABASE_URL: await postgres.createDatabase() };
    await add(await open(place), 'a');
    await administer(place.DATABASE_URL, 'create table customers (id int)');
    expect(await idsIn(await open(place, [CREATE], 'other'))).toEqual([]);
    expect(await administer(place.DATABASE_URL, 'select id from quarterdeck_notes.notes')).toEqual([
      { id: 'a' },
    ]);
  });

  it("is refused when it is another project's, unless our own setting names it", async () => {
    const url = await postgres.createDatabase();
    await administer(url, 'create table customers (id int)');
    await expect(open({ DATABASE_URL: url })).rejects.toMatchObject({
      code: 'not_configured',
      message: expect.stringContaining("another project's"),
      hint: expect.stringContaining('NOTES_DATABASE_URL'),
    });
    expect(await administer(url, "select 1 from pg_namespace where nspname like 'quarterdeck%'")).toEqual([]);
    expect((await open({ NOTES_DATABASE_URL: url })).kind).toBe('postgres');
  });

  it('is refused when it is not PostgreSQL, and gives way to sqlite://', async () => {
    const place = { ...onSqlite(), DATABASE_URL: 'mysql://127.0.0.1/shop' };
    await expect(open(place)).rejects.toMatchObject({ hint: expect.stringContaining('sqlite://') });
    expect((await open({ ...place, NOTES_DATABASE_URL: 'sqlite://' })).kind).toBe('sqlite');
  });
});

describe('tryLock', () => {
  it('has one holder until it is released', async () => {
    const file = path.join(temporaryFolder(), 'lock');
    const lock = await tryLock(file);
    expect(await tryLock(file)).toBeUndefined();
    const [rival] = await race(1, ['lock', file]);
    await expect.poll(() => rival!.output.stdout).toContain('lost');
    lock!.release();
    const again = await tryLock(file);
    expect(again).toBeDefined();
    again?.release();
  });

  it('goes to exactly one of four processes, and is freed by kill -9', async () => {
    const file = path.join(temporaryFolder(), 'lock');
    const all = await race(4, ['lock', file]);
    await expect
      .poll(() => all.map(({ output }) => output.stdout.split('\n')[1]).sort())
      .toEqual(['lost', 'lost', 'lost', 'won']);
    await all.find(({ output }) => output.stdout.includes('won'))!.stop('SIGKILL');
    const lock = await tryLock(file);
    expect(lock).toBeDefined();
    lock?.release();
  });
});
