import { acceptToken } from '@quarterdeck/auth';
import type { Session, SessionEvent } from '@quarterdeck/coordinator-protocol';
import { expect, it } from 'vitest';
import { describeOnBothEngines } from './harness.js';

interface Page {
  sessions: Session[];
  total_count: number;
}

const idsOf = (sessions: { session_id: string }[]): string[] => sessions.map(({ session_id }) => session_id);

describeOnBothEngines('sessions', ({ start, kind, postgres }) => {
  it('pages and filters, newest first, with the right totals', async () => {
    const { api } = await start();
    await api.start({ session_id: 'a', agent_name: 'general' });
    await api.start({ session_id: 'b', parent_session_id: 'a' });
    await api.start({ session_id: 'c', parent_session_id: 'b', agent_name: 'general' });
    await api.start({ session_id: 'ab' });
    await api.ok('POST', '/sessions/c/stop');
    const list = async (query: string): Promise<string> => {
      const { sessions, total_count } = await api.ok<Page>('GET', `/sessions?${query}`);
      return `${idsOf(sessions).join()} of ${total_count}`;
    };
    expect(await list('limit=2&offset=1')).toBe('c,b of 4');
    expect(await list('status=stopped,failed')).toBe('c of 1');
    expect(await list('status=pending&agent_name=general')).toBe('a of 1');
    expect(await list('parent_session_id=a')).toBe('b of 1');
    expect(await list('descendants_of=a')).toBe('c,b of 2');

    await api.ok('DELETE', '/sessions/b');
    expect(await list('parent_session_id=a')).toBe('c of 1');
    await api.ok('DELETE', '/sessions/a');
    await api.start({ session_id: 'a' });
    expect(await list('descendants_of=a')).toBe(' of 0');
    expect(await list('')).toBe('a,ab,c of 3');
  });

  it('deletes no session that has been claimed, and tells a parent of a queued child that is deleted', async () => {
    const { api } = await start();
    const runner = await api.runner();
    const { session_id } = await api.start();
    const run = await runner.claim();
    expect((await api.call('DELETE', `/sessions/${session_id}`)).status).toBe(409);
    await runner.complete(run);
    const child = await api.start({ parent_session_id: session_id, execution_mode: 'async_callback' });
    await api.ok('DELETE', `/sessions/${child.session_id}`);
    expect((await runner.claim()).parameters.prompt).toContain('was deleted');
  });

  it('waits for any or for all, and returns the present state when the time is up', async () => {
    const { api } = await start();
    const runner = await api.runner();
    const session_ids = idsOf([await api.start(), await api.start()]);
    const wait = async (mode: string, timeout_seconds: number): Promise<string[]> => {
      const { sessions } = await api.ok<Page>('POST', '/sessions/wait', {
        session_ids,
        mode,
        timeout_seconds,
      });
      return sessions.map(({ status }) => status);
    };
    expect(await wait('any', 0.05)).toEqual(['pending', 'pending']);
    const [any, all] = [wait('any', 50), wait('all', 50)];
    await runner.complete(await runner.begin());
    expect(await any).toEqual(['finished', 'pending']);
    await runner.report(await runner.begin(), 'failed', { error: 'No' });
    expect(await all).toEqual(['finished', 'failed']);
  });

  it('stores an event once, shows it as activity, and pages events', async () => {
    const { api } = await start();
    const runner = await api.runner();
    const { session_id, run_id } = await api.start();
    await runner.begin();
    const path = `/sessions/${session_id}/events`;
    const send = (fields: object): Promise<unknown> =>
      api.ok('POST', path, { session_id, timestamp: 'now', ...fields });
    const said = { event_type: 'message', content: [{ type: 'text', text: 'Let me\nsee' }], event_key: 'k' };
    await Promise.all([send(said), send(said)]);
    expect((await api.run(run_id)).activity).toBe('Let me see');
    await send({ event_type: 'pre_tool', tool_name: 'Read' });
    await send({ event_type: 'result', result_text: 'Of another turn', run_id: 'run_earlier' });
    expect((await api.session(session_id)).last_run?.activity).toBe('Using Read');
    const page = await api.ok<{ events: SessionEvent[] }>('GET', `${path}?limit=1&offset=2`);
    expect(page).toMatchObject({ events: [{ tool_name: 'Read', run_id }], total_count: 4 });
    await runner.report({ run_id }, 'completed');
    expect((await api.call('GET', `/sessions/${session_id}/result`)).status).toBe(404);
  });

  it("streams another coordinator's changes, and ends the stream when it closes", async () => {
    const { api, coordinator, another } = await start();
    const other = (await another()).api;
    await other.start({ session_id: 'ignored' });
    const response = await fetch(`${api.url}/sse/sessions?session_id=s`);
    let text = '';
    const reading = (async () => {
      for await (const chunk of response.body!.pipeThrough(new TextDecoderStream())) text += chunk;
    })();
    await expect.poll(() => text).toMatch(/event: init\ndata: {"sessions":\[\]}\nid: \d+-ini-001/);
    await other.ok('POST', '/sessions/ignored/stop');
    const runner = await other.runner();
    await other.start({ session_id: 's' });
    await runner.begin();
    await other.ok('DELETE', `/runners/${runner.id}?self=true`);
    await expect.poll(() => text).toMatch(/session_created[^]*run_start[^]*session_updated[^]*run_failed/);
    await other.ok('DELETE', '/sessions/s');
    await expect.poll(() => text).toContain('{"session_id":"s","runs_deleted":1}');
    await coordinator.close();
    await reading;
    expect(text).not.toContain('ignored');
  });

  it('stores a batch of events in order and once, all or none, and streams each', async () => {
    const { api, coordinator, another } = await start();
    const other = (await another()).api;
    const runner = await api.runner();
    await api.start({ session_id: 's' });
    const run = await runner.begin();
    const stream = await fetch(`${api.url}/sse/sessions?session_id=s`);
    let streamed = '';
    const reading = (async () => {
      for await (const chunk of stream.body!.pipeThrough(new TextDecoderStream())) streamed += chunk;
    })();
    const event = (name: string, fields: object = {}): object => ({
      event_type: 'pre_tool',
      session_id: 's',
      timestamp: 'now',
      tool_name: name,
      event_key: name,
      ...fields,
    });
    const post = async (...events: object[]): Promise<number> =>
      (await other.call('POST', '/sessions/s/events/batch', { events })).status;
    const names = Array.from({ length: 900 }, (_, index) => `tool ${index}`);
    const odd = { tool_input: { text: 'a\0"\\ {b,c} \ud800 é' }, event_key: '"{\\,}\0' };

    expect(await post(event('lost'), event('foreign', { session_id: 'other' }))).toBe(400);
    expect(await post(...names.map((name) => event(name)))).toBe(201);
    const result = event('answer', { event_type: 'result', result_text: 'Kept' });
    expect(await post(event('odd', odd), result, event('last'), event('twin', { event_key: 'last' }))).toBe(
      201,
    );
    expect(await post(event('tool 0'), event('odd', odd))).toBe(201);

    const stored = (await api.events('s')).slice(1);
    expect(stored.map(({ tool_name }) => tool_name)).toEqual([...names, 'odd', 'answer', 'last']);
    expect(stored[900]).toMatchObject({ ...odd, run_id: run.run_id });
    expect((await api.run(run.run_id)).activity).toBe('Using last');
    await runner.report(run, 'completed');
    expect((await api.run(run.run_id)).result?.result_text).toBe('Kept');
    await expect.poll(() => streamed).toContain('run_completed');
    // The other coordinator's changes may arrive after this one's own.
    await expect.poll(() => streamed).toContain('"tool_name":"last"');
    await coordinator.close();
    await reading;
    expect(streamed.match(/"tool_name":"/g)).toHaveLength(stored.length);
  });

  it('lets a stop overtake the start of a runner that is not ours', async () => {
    const { api } = await start();
    const runner = await api.runner({ instance_id: null });
    const { run_id } = await api.start();
    const run = await runner.claim();
    expect(await api.ok('POST', `/runs/${run_id}/stop`)).toMatchObject({ status: 'stopping' });
    expect((await runner.report(run, 'started')).status).toBe(409);
    expect(await api.ok('POST', `/runs/${run_id}/stop`)).toMatchObject({ status: 'stopped' });
  });

  it('refuses an agent whose name is taken', async () => {
    const { api } = await start();
    const register = async (hostname: string, name: string): Promise<unknown> => {
      const body = {
        hostname,
        project_dir: '/p',
        executor_profile: 'p',
        agents: [{ name, command: 'true' }],
      };
      return (await api.call('POST', '/runner/register', body)).body;
    };
    await register('a', 'lint');
    const refusal = { detail: { error: 'agent_name_collision' } };
    expect([await register('b', 'lint'), await register('b', 'general')]).toMatchObject([refusal, refusal]);
  });

  it('guards its routes, and explains bad input', async () => {
    const { api, coordinator } = await start({}, { authenticate: acceptToken('secret') });
    const send = async (body: string, headers = {}): Promise<number> =>
      (await fetch(`${api.url}/runs?api_key=secret`, { method: 'POST', body, headers })).status;
    const countAtStart = coordinator.clientRequestCount();
    expect((await api.call('GET', '/sessions')).status).toBe(401);
    await api.as('secret').runner();
    expect(coordinator.clientRequestCount()).toBe(countAtStart);
    expect(await send('{}', { origin: 'https://elsewhere.example' })).toBe(403);
    expect(await send('{"type":')).toBe(422);
    expect(await send(' '.repeat(5_000_000))).toBe(413);
    expect((await api.as('secret').tryStart({ session_id: '../up' })).status).toBe(400);
    expect((await api.as('secret').call('GET', '/sessions/%00')).status).toBe(404);
    expect((await api.as('secret').call('GET', '/sessions?limit=-1')).body).toMatchObject({
      detail: [{ loc: ['query', 'limit'] }],
    });
    expect(coordinator.clientRequestCount()).toBeGreaterThan(countAtStart);
  });

  if (kind === 'postgres') {
    it('says in its health that the database is suspended', async () => {
      const { api } = await start();
      const resume = (await postgres()).suspend();
      const reply = await api.call('GET', '/health').finally(resume);
      expect(reply).toMatchObject({
        status: 503,
        body: {
          detail: { error: 'unavailable' },
          error: { message: expect.stringContaining('did not answer') },
        },
      });
      expect(await api.ok('GET', '/health')).toEqual({ status: 'healthy' });
    });

    it('answers 503 while the database is down, and goes on when it is back', async () => {
      const { api } = await start();
      const { run_id } = await api.start();
      await (await postgres()).kill();
      const during = await api.tryStart();
      await (await postgres()).start();
      expect(during).toMatchObject({ status: 503, body: { detail: { error: 'unavailable' } } });
      await expect.poll(async () => (await api.call('GET', '/health')).status).toBe(200);
      expect((await (await api.runner()).claim()).run_id).toBe(run_id);
    });
  }
});
