import { openServer } from '@quarterdeck/contract-suite';
import { serveHandlers } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { describe, expect, onTestFinished, test } from 'vitest';
import { server } from '../src/server.js';
import { fleetOn } from './fleet.js';

const ADDRESS = 'postgres://u:swordfish@h/db';
const CODE = `Use ${ADDRESS} or postgres://\${user}:\${password}@\${host}, with password=example.`;
const fix = { agent_name: 'fix' };

function expectMasked(reply) {
  expect(JSON.stringify(reply)).toContain('://u:[redacted]@');
  expect(JSON.stringify(reply)).not.toContain('swordfish');
}

/** A fleet whose Coder has these fields in every answer, as the simulator's own hold no credentials. */
async function fleetWith(generation, fields) {
  const { coder } = await fleetOn(generation);
  const front = await serveHandlers(
    http.get('*', async ({ request }) => {
      const { pathname, search } = new URL(request.url);
      const answer = await fetch(coder.url + pathname + search, {
        headers: { 'coder-session-token': coder.token },
      });
      const body = JSON.parse(await answer.text(), (key, value) => fields[key] ?? value);
      return HttpResponse.json(body, { status: answer.status });
    }),
    http.post('*/authcheck', () => HttpResponse.json({ chat: true })),
  );
  const { call, close } = openServer(server, { CODER_URL: front.url, CODER_SESSION_TOKEN: coder.token });
  onTestFinished(() => close().then(front.close));
  return { coder, call };
}

describe.each(['chats', 'tasks'])('on %s', (generation) => {
  test('prompts and answers are shown as written, but for the token', async () => {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgent({ name: 'fix', prompt: CODE, answer: `${CODE} ${coder.token}` });
    const { logs } = (await call('get_agent_logs', { ...fix, page_size: 10 })).data;
    expect([logs.at(-1).content, logs[0].content]).toEqual([CODE, `${CODE} [redacted]`]);
    const { agents } = (await call('wait_for_agents', { agent_names: ['fix'] })).data;
    expect(agents[0].answer).toBe(`${CODE} [redacted]`);
  });

  test("logs, reports, links and descriptions mask a URL's password", async () => {
    const link = 'https://u:swordfish@git.test/app/pull/7';
    const texts = ['output', 'description', 'Description', 'message', 'last_turn_summary'];
    const { coder, call } = await fleetWith(generation, {
      ...Object.fromEntries(texts.map((field) => [field, ADDRESS])),
      ...Object.fromEntries(['url', 'uri', 'pull_request_url'].map((field) => [field, link])),
    });
    coder.seedAgent({ name: 'fix', changes: { branch: 'fix', pullRequest: 7 } });
    coder.seedAgent({ name: 'unbuilt', state: 'failed' });
    for (const [tool, args] of [
      ['list_agents'],
      ['get_agent_details', fix],
      ['get_agent_details', { agent_name: 'unbuilt' }],
      ['get_agent_logs', { ...fix, source: 'build' }],
      ['get_agent_logs', { ...fix, source: 'startup' }],
      ['get_agent_changes', fix],
      ['wait_for_agents', { agent_names: ['fix'] }],
      ['list_agent_projects'],
      ['list_agent_roles', { project: 'web-app' }],
      ...(generation === 'tasks' ? [['show_agent_task_history', fix]] : []),
    ])
      expectMasked(await call(tool, args));
  });

  test("failures mask a URL's password, also in rows and warnings", async () => {
    const { coder, call } = await fleetOn(generation);
    coder.seedAgent({ name: 'unbuilt', state: 'failed' }).workspace.latest.error = ADDRESS;
    const { chat, task } = coder.seedAgent({ name: 'fix', state: 'error' });
    if (chat)
      Object.assign(chat, {
        error: `${ADDRESS} token=swordfish`,
        errorDetails: { detail: 'password=swordfish' },
      });
    for (const report of task?.reports ?? []) report.message = `${ADDRESS} token=swordfish`;
    for (const agent_name of ['unbuilt', 'fix']) {
      const { status_reason, failure } = (await call('get_agent_details', { agent_name })).data.agent;
      [status_reason, failure.message].forEach(expectMasked);
    }
    coder.inject({ kind: 'status', status: 400, method: 'POST', message: ADDRESS, times: 2 });
    expectMasked(await call('stop_agent', { agent_names: ['fix'] }));
  });
});

test("a chat's diff, history and queue are shown as written, and its tool calls masked", async () => {
  const { coder, call } = await fleetOn('chats');
  const diff = `diff --git a/a b/a\n+${CODE}\n`;
  const { chat } = coder.seedAgent({ name: 'fix', prompt: CODE, changes: { branch: 'fix', diff } });
  expect((await call('get_agent_changes', fix)).data.diff).toBe(diff);
  expect((await call('show_agent_task_history', fix)).data.tasks[0].message).toBe(CODE);
  for (const part of [
    { type: 'tool-call', args: { command: `psql ${ADDRESS}` } },
    { type: 'tool-result', result: ADDRESS },
  ]) {
    chat.messages.at(-1).content = [part];
    expectMasked(await call('get_agent_logs', fix));
  }
  chat.enqueue(CODE);
  expect((await call('cancel_agent_task', fix)).data.still_queued).toEqual([CODE]);
});

test("a parameter's options are masked where shown, and sent whole", async () => {
  const { coder, call, writes } = await fleetOn('chats');
  coder.seedTemplate({ name: 'app', parameters: [{ name: 'db', options: [ADDRESS] }] });
  const create = (db) =>
    call('create_agent_tasks', { project: 'app', agents: [{ name: 'fix', task: 'Go', parameters: { db } }] });
  expectMasked(await call('list_agent_roles', { project: 'app' }));
  expectMasked(await create(`${ADDRESS}2`));
  await create(ADDRESS);
  expect(writes()[0].body.rich_parameter_values).toEqual([{ name: 'db', value: ADDRESS }]);
});

test('an offset into the token shows no part of it', async () => {
  const { coder, call } = await fleetOn('chats');
  const start = 'diff --git a/a b/a\n+';
  coder.seedAgent({ name: 'fix', changes: { branch: 'fix', diff: `${start}${coder.token}\n` } });
  const { text } = await call('get_agent_changes', { ...fix, offset: start.length + 1 });
  expect(text).not.toContain(coder.token.slice(-12));
});
