import fs from 'node:fs';
import { recordingsPath } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { describe, expect, test } from 'vitest';
import { openFacade } from './facade.js';

const read = (file) =>
  JSON.parse(fs.readFileSync(recordingsPath('coordinator/recorded', `${file}.json`), 'utf8'));
const step = (file, name) => read(file).find((exchange) => exchange.name === name);
const bodyOf = (file, name) => step(file, name).response.body;
const reply =
  ({ response }) =>
  () =>
    HttpResponse.json(response.body, { status: response.status });

/** A facade whose coordinator holds one recorded run, and gives the recorded answers of the named steps. */
async function replay(file, run, statusStep, ...steps) {
  const facade = await openFacade();
  const { coordinator } = facade;
  coordinator.add(bodyOf(file, statusStep).status, null, run.session_id);
  coordinator.runs.set(run.run_id, run);
  for (const name of steps)
    coordinator.use(http.get(`*${step(file, name).request.path}`, reply(step(file, name))));
  return { ...facade, id: run.session_id };
}

describe.skipIf(!recordingsPath('coordinator/recorded'))('recorded exchanges', () => {
  test("an accepted resume hides the earlier turn's status and result", async () => {
    const file = '03-start-and-resume';
    const { status, result, id } = await replay(
      file,
      bodyOf(file, 'claim resume').run,
      'QUIRK status is still finished',
      'QUIRK result of the earlier turn',
    );
    expect((await status(id)).status).toBe('pending');
    expect(await result(id)).toMatchObject({ success: false, text: expect.not.stringContaining('Hello') });
  });

  test('a first turn gives its result', async () => {
    const file = '03-start-and-resume';
    const { coordinator, result, id } = await replay(
      file,
      bodyOf(file, 'get run'),
      'status finished',
      'events',
    );
    expect((await result(id)).data.result_text).toBe('Hello');
    coordinator.use(http.get('*/result', reply(step(file, 'structured result'))));
    expect((await result(id)).data).toMatchObject({ result_text: '', result_data: { count: 2 } });
  });

  test('an idle session gives its result, and is skipped by delete-all', async () => {
    const file = '06-idle-sessions';
    const run = { ...bodyOf(file, 'turn 1: claim').run, status: 'completed' };
    const { call, result, id } = await replay(file, run, 'status idle', 'result while idle');
    expect((await result(id)).data.result_text).toBe('one');
    expect((await call('delete_all_agent_sessions', { confirm: true })).data.skipped_count).toBe(1);
  });

  test('a resumed turn that was never told to stop is still running', async () => {
    const file = '06-idle-sessions';
    const { status, id } = await replay(
      file,
      { ...bodyOf(file, 'claim').run, status: 'running' },
      'QUIRK stop during a resumed turn',
    );
    expect((await status(id)).status).toBe('running');
  });

  test('completed after failed is a failure', async () => {
    const file = '05-fail-and-stop';
    const { coordinator, result, id } = await replay(
      file,
      bodyOf(file, 'get failed run'),
      'status failed',
      'finished without result event',
    );
    coordinator.complete(id);
    expect((await result(id)).error.message).toContain('exit code 1');
  });

  test("a lost runner's run has failed", async () => {
    const file = '08-demands';
    const { status, id } = await replay(
      file,
      bodyOf(file, 'QUIRK run still reads claimed'),
      'session failed',
    );
    expect((await status(id)).status).toBe('failed');
  });

  test.each(['QUIRK unknown agent accepted', 'QUIRK disabled agent accepted', 'QUIRK unknown parent'])(
    '%s: never sent',
    async (name) => {
      const { coordinator, start } = await openFacade();
      const blueprints = bodyOf('01-agents', 'list all');
      coordinator.use(
        ...blueprints.map((blueprint) =>
          http.get(`*/agents/${blueprint.name}`, () => HttpResponse.json(blueprint)),
        ),
      );
      const { agent_name, parent_session_id } = step('04-errors', name).request.body;
      const { error } = await start(
        { agent_name },
        parent_session_id && { 'x-agent-session-id': parent_session_id },
      );
      expect([error.code, coordinator.bodies]).toEqual(['not_found', []]);
    },
  );

  test('the session of a refused start is deleted', async () => {
    const { coordinator, start } = await openFacade();
    coordinator.use(http.post('*/runs', reply(step('04-errors', 'unknown MCP ref'))));
    expect((await start()).error.message).toContain('ref: missing');
    expect(coordinator.requests.at(-1)).toMatch(/^DELETE \/sessions\/ses_/);
  });

  test('lists the blueprints that the recorded facade lists', async () => {
    const { coordinator, call } = await openFacade();
    coordinator.use(http.get('*/agents', reply(step('01-agents', 'one tag'))));
    const { request, response } = step('10-mcp-tools', 'blueprints by tag');
    expect((await call('list_agent_blueprints', {}, request.headers)).data.blueprints).toEqual(
      response.content.map(({ text }) => JSON.parse(text)),
    );
  });
});
