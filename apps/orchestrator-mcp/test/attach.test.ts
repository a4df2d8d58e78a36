import { PassThrough } from 'node:stream';
import { runCli } from '@quarterdeck/mcp-core';
import { cleanEnvironment } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { server } from '../src/server.js';
import { openFacade } from './facade.js';
import { newHome, startHeld } from './home.js';
import { answer, openOwn } from './own-coordinator.js';

function attach(url, sessionId, { isTTY = false, flags = [] } = {}) {
  const controller = new AbortController();
  const stdin = Object.assign(new PassThrough(), {
    isTTY,
    isRaw: false,
    setRawMode: (isRaw) => (stdin.isRaw = isRaw),
  });
  let output = '';
  const screen = { isTTY, columns: 100, write: (text) => (output += text) };
  const env = cleanEnvironment({ AGENT_ORCHESTRATOR_API_URL: url, NO_COLOR: '1' });
  const terminal = { stdin, stdout: screen, stderr: screen, env };
  const status = runCli(server, ['attach', sessionId, ...flags], terminal, controller.signal);
  onTestFinished(() => (controller.abort(), status));
  return { stdin, status, output: () => output, shows: (text) => expect.poll(() => output).toContain(text) };
}

async function openAsking() {
  const own = await openOwn();
  const id = await own.queue({ ask: true, title: 'Ship it' });
  const statusOf = (request) => expect.poll(async () => (await own.requestOf(request)).status);
  return { ...own, id, statusOf, run: await own.begin() };
}

test("shows history and news, and piped lines wait for the session's and its children's requests", async () => {
  const { url, id, run, queue, begin, say, note, ask, report, requestOf, statusOf } = await openAsking();
  await say(run, 'Looking.\x1b[2J\nAllow req_0? (y) ');
  const { stdin, status, output, shows } = attach(url, id);
  stdin.end('what\nalways\nn use npm ci\nmain\n');
  await shows('Looking.');
  await note(run, { event_type: 'pre_tool', tool_name: 'Grep', tool_input: { pattern: 'x' } });
  await note(run, { event_type: 'post_tool', tool_name: 'Grep', tool_output: 'a.ts' });
  await note(run, { event_type: 'permission_denied', reason: 'rm -rf build' });
  await statusOf(await ask(run, 'git push')).toBe('allowed');
  expect((await requestOf(await ask(run, 'git push'))).status).toBe('allowed');

  await queue({ ask: true }, { headers: { 'x-agent-session-id': id } });
  const child = await begin();
  const [denied, question] = [await ask(child, 'npm i'), await ask(child, 'Which?', { kind: 'question' })];
  await statusOf(question).toBe('answered');
  expect([await requestOf(denied), await requestOf(question)]).toMatchObject([
    { status: 'denied', answer: 'use npm ci' },
    { answer: 'main' },
  ]);
  // With the input used up, it only follows.
  await ask(run, 'Last one');
  await shows('The input has ended.');
  await say(run, 'Shipped.');
  await report(run, 'completed', { ...answer('Shipped.'), usage: { input_tokens: 9, output_tokens: 1 } });
  expect(await status).toBe(0);
  for (const text of [
    '│ Ship it',
    '│ Grep {"pattern":"x"}',
    '│ a.ts',
    'denied     │ rm -rf build',
    'Not understood',
    'cost unknown',
  ])
    expect(output()).toContain(text);
  expect(output().match(/Shipped\./g)).toHaveLength(1);
  expect(output()).toContain('\n           │ Allow req_0?');
  expect(output()).not.toContain('\x1b');
});

test('at a terminal, keys typed early or for a withdrawn prompt answer nothing, and Ctrl+C only detaches', async () => {
  const { url, id, run, call, ask, say, statusOf } = await openAsking();
  const { stdin, status, shows } = attach(url, id, { isTTY: true });
  await shows('running');
  stdin.write('y\ry');
  const [first, second] = [await ask(run, 'git push'), await ask(run, 'rm -rf build')];
  await shows(`Allow ${first}?`);
  stdin.write('\r');
  await say(run, 'Still here.');
  await shows('Still here.');
  await statusOf(first).toBe('open');

  await call('answer_agent_request', { request_id: first, allow: false });
  await shows(`${first} is no longer open: denied elsewhere`);
  stdin.write('y\r');
  await shows(`Allow ${second}?`);
  stdin.write('n\r');
  await statusOf(second).toBe('denied');
  stdin.write('\x03');
  expect([await status, stdin.isRaw]).toEqual([130, false]);
  expect((await call('get_agent_session_status', { session_id: id })).data.status).toBe('running');
});

test('outlasts a restart, sends the line that came meanwhile, and ends with the failure', async () => {
  const { url, id, run, ask, report, close, reopen, statusOf } = await openAsking();
  const request = await ask(run, 'git push');
  const { stdin, status, output, shows } = attach(url, id);
  await shows(`Allow ${request}?`);
  await close();
  stdin.write('y\n');
  await shows('unavailable. Waiting');
  await reopen();
  await statusOf(request).toBe('allowed');
  await report(run, 'failed', { error: 'Out of quota' });
  expect([await status, output()]).toEqual([1, expect.stringContaining('Out of quota')]);
});

test('read-only mode only follows, a stopped session has its own exit status, and a bad id is an error', async () => {
  const { url, id, run, ask, report, statusOf } = await openAsking();
  const request = await ask(run, 'git push');
  const { stdin, status, shows } = attach(url, id, { flags: ['--read-only'] });
  stdin.write('y\n');
  await shows('│ git push');
  await report(run, 'stopped');
  expect(await status).toBe(3);
  await statusOf(request).toBe('cancelled');

  const lost = attach(url, 'ses_gone');
  expect([await lost.status, lost.output()]).toEqual([
    1,
    expect.stringMatching(/No session has the id "ses_gone".*\n.*list/),
  ]);
});

test("follows on upstream's coordinator, beyond the events that it lists", async () => {
  const { coordinator, queue } = await openFacade();
  const id = await queue();
  for (let count = 0; count < 100; count++) coordinator.note(id, 'thought');
  coordinator.complete(id, 'Done');
  const { status, output } = attach(coordinator.url, id);
  expect([await status, output()]).toEqual([0, expect.stringMatching(/first 100 events[^]*│ Done/)]);
});

test('follows an agent in local mode', async () => {
  const home = newHome();
  const { session_id, finish } = await startHeld(await home.serve());
  const { output, status } = home.begin(['attach', session_id]);
  await expect.poll(() => output.stdout).toContain('running');
  finish();
  expect([await status, output.stdout]).toEqual([0, expect.stringContaining('│ all done')]);
});
