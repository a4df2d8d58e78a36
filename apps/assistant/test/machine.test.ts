import fs from 'node:fs';
import { startPostgres, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { calling, openAssistant } from './assistant.js';
import { useSharedTodos } from './shared-todos.js';

useSharedTodos();

const HOUR_MS = 3_600_000;

const healthOf = async ({ request }) => {
  const response = await request('/health');
  const { status, database } = await response.json();
  return [response.status, status, database];
};

test('a frozen or dead PostgreSQL gives an error in time, shows in health, and is used again', async () => {
  const postgres = await startPostgres();
  onTestFinished(postgres.stop);
  let resume;
  onTestFinished(() => resume?.());
  const assistant = await openAssistant(
    ({ last }) => {
      if (last.content === 'Freeze') resume = postgres.suspend();
      return 'Here.';
    },
    { ASSISTANT_DATABASE_URL: await postgres.createDatabase(), REQUEST_TIMEOUT: '3' },
  );
  const { chat, json, tool } = assistant;
  await tool('list_todos');
  await expect.poll(() => healthOf(assistant)).toEqual([200, 'healthy', 'ok']);

  expect(await chat({ message: 'Freeze', thread_id: 't' })).toMatchObject({
    error: { message: expect.stringMatching(/may not have been stored.*REQUEST_TIMEOUT/), recoverable: true },
    done: { final_output: 'Here.', success: false },
  });
  const refused = {
    error_code: 'STREAM_INITIALIZATION_FAILED',
    // Six seconds after the freeze, the request's limit and the database's own run out at about the same time.
    error: expect.stringMatching(/REQUEST_TIMEOUT|is unavailable: it does not answer/),
  };
  expect(
    await Promise.all([
      ...['t', 'other'].map((thread_id) => json('/chat/stream', { message: 'Hi', thread_id })),
      healthOf(assistant),
    ]),
  ).toMatchObject([refused, refused, [503, 'unhealthy', 'unavailable']]);

  resume();
  await expect.poll(() => healthOf(assistant)).toEqual([200, 'healthy', 'ok']);
  expect((await chat({ message: 'Hi', thread_id: 't' })).done.success).toBe(true);
  expect((await json('/threads/t%00')).error_code).toBe('THREAD_NOT_FOUND');
  await postgres.kill();
  expect(await healthOf(assistant)).toEqual([503, 'unhealthy', 'unavailable']);
});

test('a step of the wall clock ends no turn or approval, and closes no breaker', async () => {
  onTestFinished(() => void vi.useRealTimers());
  const step = (hours) => vi.setSystemTime(Date.now() + hours * HOUR_MS);
  const assistant = await openAssistant(
    (request) => {
      step(2);
      if (request.last.content === 'Fail') return { status: 500, message: 'Down.' };
      return calling(['delete_todo', { ids: [1, 2, 3] }])(request);
    },
    { CIRCUIT_BREAKER_GEMINI_FAILURE_THRESHOLD: '1' },
  );
  const { chat, tool, json, model } = assistant;
  for (const title of 'abc') await tool('create_todo', { title });
  const approve = () => {
    step(2);
    return true;
  };
  expect((await chat('Clear', approve)).done.final_output).toContain('Deleted 3 todos');
  model.requests.length = 0;
  await chat('Fail');
  expect(model.requests).toHaveLength(3);
  for (const hours of [2, -48]) {
    step(hours);
    expect((await chat('Hi')).error.message).toMatch(/several times in a row. Try again in \d\d? s/);
    const { uptime_seconds } = await json('/health');
    expect(uptime_seconds >= 0 && uptime_seconds < 600).toBe(true);
  }
});

test('a home folder that cannot be made is named, with the repair', async () => {
  const file = `${temporaryFolder()}/file`;
  fs.writeFileSync(file, '');
  const assistant = await openAssistant(undefined, { QUARTERDECK_HOME: `${file}/home` });
  for (const reply of [
    await assistant.json('/chat/stream', { message: 'Hi' }),
    await assistant.json('/threads'),
  ])
    expect(reply.error).toMatch(/file\/home cannot be created.*QUARTERDECK_HOME/);
  expect(await healthOf(assistant)).toEqual([503, 'unhealthy', 'unavailable']);
});
