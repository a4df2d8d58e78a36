import { LOCAL_USER } from '@quarterdeck/auth';
import { isDeeperThan, MAX_MESSAGE_DEPTH, type ServiceContext } from '@quarterdeck/base';
import { sql } from 'kysely';
import { expect, it, onTestFinished } from 'vitest';
import { Store } from '../src/store/store.js';
import { type Api, describeOnBothEngines } from './harness.js';
import { openStream } from './recordings-replay.js';

const nested = (levels: number): string => `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`;
const LARGE = 'x'.repeat(3_400_000);
/** Seven such rows fill such a page. */
const LARGE_ROW = 'x'.repeat(34_000);
const SMALL_PAGES = { maxPageBytes: 250_000 };

async function post(api: Api, route: string, body: string): Promise<{ status: number; text: string }> {
  const [method, path] = route.split(' ');
  const response = await fetch(api.url + path, { method, body });
  return { status: response.status, text: await response.text() };
}

async function storeOf({ settings }: ServiceContext): Promise<Store> {
  const store = await Store.open(settings);
  onTestFinished(() => store.close());
  return store;
}

describeOnBothEngines('limits', ({ start, kind }) => {
  // The input is refused before it reaches a database.
  if (kind === 'sqlite')
    it('refuses deep and huge input briefly, and stores none of it', async () => {
      const { api } = await start();
      const runner = await api.runner();
      await api.start({ session_id: 's' });
      const { run_id } = await runner.begin();
      const run = (fields: string): string =>
        `{"type":"start_session","parameters":{"prompt":"Go"},${fields}}`;
      const event = `"event_type":"pre_tool","session_id":"s","timestamp":"now"`;
      const routes = [
        ...['/runs', '/sessions/wait', '/runner/register', '/runner/heartbeat', '/runner/sessions/s/status'],
        ...['stop', 'bind', 'events'].map((verb) => `/sessions/s/${verb}`),
        ...['started', 'completed', 'failed', 'stopped'].map((verb) => `/runner/runs/${run_id}/${verb}`),
      ].map((path) => `POST ${path}`);
      const cases: [route: string, body: string, status: number, words: string][] = [
        ...[...routes, 'PATCH /sessions/s/metadata'].map((route): [string, string, number, string] => [
          route,
          nested(100_000),
          422,
          'more than 200 levels',
        ]),
        [
          'POST /runs',
          run(`"scope":${nested(101)}`),
          422,
          'body.scope: The value is nested more than 100 levels',
        ],
        ['POST /sessions/s/events', `{${event},"tool_input":${nested(101)}}`, 422, 'more than 100 levels'],
        [
          `POST /runner/runs/${run_id}/completed`,
          `{"runner_id":"${runner.id}","result":{"result_data":${nested(101)}}}`,
          422,
          'more than 100 levels',
        ],
        ['POST /runs', `{"other":"${LARGE}"}`, 422, 'too large to repeat'],
        ['POST /runs', `{"type":"${LARGE}"}`, 422, 'Input should be one of'],
        [
          'POST /runner/heartbeat',
          `{"runner_id":"r","run_ids":[${'0,'.repeat(1_900_000)}0]}`,
          422,
          'run_ids.19:',
        ],
        ['POST /runner/heartbeat', `{"runner_id":"r","run_ids":[${'"",'.repeat(1000)}0]}`, 422, 'bad item'],
        ['POST /runs', run(`"agent_name":"${LARGE}"`), 400, 'No agent is named'],
        ['POST /runs', run(`"parent_session_id":"${LARGE}"`), 404, 'Parent session'],
        ['POST /runs', `{"type":"start_session","parameters":{"${LARGE}":1}}`, 400, 'additional properties'],
      ];
      for (const [route, body, status, words] of cases) {
        const reply = await post(api, route, body);
        expect(reply.text.length, `${route} ${words}`).toBeLessThan(6000);
        expect(reply, route).toEqual({ status, text: expect.stringContaining(words) });
      }
      expect(await api.runs()).toMatchObject([{ status: 'running' }]);
      expect(await api.ok('GET', '/sessions/s/events')).toMatchObject({ total_count: 1 });
    });

  it('shows rows that an older version stored 4,100 deep, and leaves them as they are', async () => {
    const { api, context } = await start();
    const { db } = await storeOf(context);
    const runner = await api.runner();
    const done = await api.start({ session_id: 'done' });
    await runner.complete(await runner.begin());
    const queued = await api.start({ session_id: 'queued' });
    const deep = nested(4100);
    const report = `{"result":{"result_text":"Done","result_data":${deep}}}`;
    await db.updateTable('runs').set({ parameters: deep }).execute();
    await db.updateTable('runs').set({ report }).where('run_id', '=', done.run_id).execute();
    await db.updateTable('sessions').set({ scope: deep }).execute();
    await db
      .updateTable('events')
      .set({ body: `{"event_type":"pre_tool","timestamp":"now","tool_input":${deep}}` })
      .execute();

    await api.resume('done');
    const replies = [
      await runner.claim(),
      ...(await Promise.all(
        ['/runs', `/runs/${done.run_id}`, '/sessions/done/events'].map((path) => api.ok('GET', path)),
      )),
    ];
    for (const reply of replies) {
      expect(isDeeperThan(MAX_MESSAGE_DEPTH, reply)).toBe(false);
      expect(JSON.stringify(reply)).toContain(
        'Left out: the stored value is nested more than 100 levels deep.',
      );
    }
    expect(await api.run(queued.run_id)).toMatchObject({
      status: 'failed',
      undelivered: true,
      error: expect.stringContaining('more than 100 levels'),
    });
    const stored = db.selectFrom('runs').select(['parameters', 'report']).where('run_id', '=', done.run_id);
    expect(await stored.execute()).toEqual([{ parameters: deep, report }]);
    expect(await db.selectFrom('sessions').select('scope').execute()).toEqual([
      { scope: deep },
      { scope: deep },
    ]);
  });

  it('ends a page of large rows early, and says where the next one starts', async () => {
    const { api, context } = await start({}, SMALL_PAGES);
    const { db } = await storeOf(context);
    const ids = [...'abcdefghi'];
    for (const session_id of ids) {
      await api.start({ session_id });
      await api.ok('POST', '/sessions/a/events', {
        event_type: 'message',
        session_id: 'a',
        timestamp: 'now',
      });
    }
    const pagesOf = async (path: string, field: string, query = ''): Promise<number[]> => {
      const lengths: number[] = [];
      for (let offset = 0; offset !== undefined;) {
        const page = await api.ok<any>('GET', `${path}?offset=${offset}${query}`);
        lengths.push(page[field].length);
        offset = page.next_offset;
      }
      return lengths;
    };
    const lists = [
      ['/runs', 'runs'],
      ['/sessions', 'sessions'],
      ['/sessions/a/events', 'events'],
    ] as const;
    for (const [path, field] of lists) {
      expect(await pagesOf(path, field), path).toEqual([9]);
      expect(await pagesOf(path, field, '&limit=3'), path).toEqual([3, 3, 3]);
    }

    await db.updateTable('runs').set({ error: LARGE_ROW }).execute();
    await db
      .updateTable('events')
      .set({ body: JSON.stringify({ event_type: 'message', error: LARGE_ROW }) })
      .execute();
    for (const [path, field] of lists) expect(await pagesOf(path, field), path).toEqual([7, 2]);
    const { sessions } = await api.ok<any>('POST', '/sessions/wait', {
      session_ids: ids,
      timeout_seconds: 0,
    });
    expect(sessions.map(({ last_run }) => last_run.error.endsWith('has the whole error.)'))).toEqual(
      ids.map(() => true),
    );
    expect((await api.session('a')).last_run?.error).toHaveLength(LARGE_ROW.length);
  });

  it("says in the stream's first message that there are more sessions", async () => {
    const { api, context } = await start({}, SMALL_PAGES);
    const { db } = await storeOf(context);
    await api.start({ session_id: 'older' });
    await api.start({ session_id: 'newer' });
    await db
      .updateTable('runs')
      .set({ error: LARGE_ROW.repeat(8) })
      .where('session_id', '=', 'older')
      .execute();
    const next = await openStream(`${api.url}/sse/sessions`);
    expect((await next()).data).toMatchObject({ sessions: [{ session_id: 'newer' }], next_offset: 1 });
  });

  it('sends the first of the prompts that never reached an agent, and a note for those that do not fit', async () => {
    const { api } = await start();
    const runner = await api.runner();
    await api.start({ session_id: 's', parameters: { prompt: 'The task' } });
    for (const prompt of [LARGE, LARGE, 'Go on']) {
      await runner.report(await runner.begin(), 'failed', { error: 'Not logged in', undelivered: true });
      await api.resume('s', { parameters: { prompt } });
    }
    const prompts = (await runner.begin()).undelivered_parameters?.map(({ prompt }) =>
      prompt === LARGE ? 'large' : prompt,
    );
    expect(prompts).toEqual(['The task', 'large', expect.stringContaining('1 further message.')]);
  });

  it("shows no address's password in a tool's event, but an edit and a message as written", async () => {
    const { api } = await start();
    await api.start({ session_id: 's' });
    const [url, masked] = ['postgres://u:pw@h', 'postgres://u:[redacted]@h'];
    const written = { content: [{ text: url }], event_type: 'post_tool', session_id: 's', timestamp: 'now' };
    const edit = `connect("${url}")`;
    const event = { ...written, tool_input: { url, edit }, tool_output: [`at ${url}`], error: url };
    await api.ok('POST', '/sessions/s/events', event);
    expect((await api.ok('GET', '/sessions/s/events')).events).toMatchObject([
      { ...written, tool_input: { url: masked, edit }, tool_output: [`at ${masked}`], error: masked },
    ]);
  });

  it('stores text as it came, whatever the secrets are', async () => {
    const { api, context } = await start();
    context.redactor.add('quarterdeck');
    context.redactor.add('s3cret-t0ken-value');
    const text = 'postgres://${user}:${password}@${host} ftp://me:quarterdeck@files.test/ s3cret-t0ken-value';
    const worktree = {
      path: '/home/quarterdeck/w',
      branch: 'quarterdeck/s',
      base: 'b',
      changed_files: [],
      removed: false,
    };
    const runner = await api.runner();
    const { run_id } = await api.start({ parameters: { prompt: text } });
    await runner.complete(await runner.begin(), text, { worktree });
    expect(await api.run(run_id)).toMatchObject({
      parameters: { prompt: text },
      result: { result_text: text },
      worktree,
    });
  });

  it('sends its error beside the detail, also for a missing scope', async () => {
    const reader = { name: 'reader', owner: 'reader', scopes: ['read'] } as const;
    const { api } = await start({}, { authenticate: (token) => (token ? reader : LOCAL_USER) });
    expect((await api.call('GET', '/sessions/none')).body).toEqual({
      detail: 'Session not found',
      error: { code: 'not_found', message: 'Session not found', hint: expect.any(String) },
    });
    expect(await api.as('narrow').tryStart()).toMatchObject({
      status: 403,
      body: { error: { code: 'forbidden', reason: 'missing_scope' } },
    });
  });

  if (kind === 'postgres') {
    it('names the repair when its database cannot be written', async () => {
      const { api, context } = await start();
      const { db } = await storeOf(context);
      await sql`create function full_disk() returns trigger language plpgsql as
        $$ begin raise 'No space left on device' using errcode = '53100'; end $$;
        create trigger full_disk before insert on runs execute function full_disk()`.execute(db);
      const words = {
        message: expect.stringContaining('No space left'),
        hint: expect.stringContaining('Free some space'),
      };
      expect(await api.tryStart()).toMatchObject({ status: 503, body: { detail: words, error: words } });
      await sql`drop function full_disk cascade`.execute(db);
    });

    it('tells health checks and waits that it cannot write, until it can', async () => {
      const { api, context } = await start();
      const { db } = await storeOf(context);
      const runner = await api.runner();
      const { run_id, session_id } = await api.start();
      const run = await runner.begin();
      await sql`create function full_disk() returns trigger language plpgsql as
        $$ begin raise 'No space left on device' using errcode = '53100'; end $$;
        create trigger full_runs before update on runs execute function full_disk();
        create trigger full_watch before update on watch execute function full_disk()`.execute(db);
      await api.call('POST', `/runner/runs/${run_id}/completed`, { runner_id: runner.id });
      expect(await api.call('GET', '/health')).toMatchObject({
        status: 503,
        body: { error: { reason: 'database_unwritable' } },
      });
      expect((await api.run(run_id)).waiting_reason).toMatch(/No space left.*Free some space/);
      expect((await api.session(session_id)).last_run?.waiting_reason).toMatch(/No space left/);

      await sql`drop function full_disk cascade`.execute(db);
      await runner.complete(run, 'Done');
      expect((await api.call('GET', '/health')).status).toBe(200);
    });
  }
});
