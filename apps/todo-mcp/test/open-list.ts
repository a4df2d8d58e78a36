import { openServer } from '@quarterdeck/contract-suite';
import { runCli } from '@quarterdeck/mcp-core';
import { cleanEnvironment, startPostgres } from '@quarterdeck/testing';
import { afterAll, beforeAll, expect, onTestFinished, vi } from 'vitest';
import { server } from '../src/server.js';

export const ENGINES = ['SQLite', 'PostgreSQL'];

export let postgres;

/** Starts PostgreSQL for the tests of the calling file. */
export function usePostgres() {
  beforeAll(async () => void (postgres = await startPostgres()));
  afterAll(() => postgres.stop());
}

/** Stops the calendar's clock at this time, until the test ends. */
export function setNow(time) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.parse(time) });
  onTestFinished(() => vi.useRealTimers());
}

export async function runInProcess(env, ...argv) {
  let output = '';
  const sink = { write: (text) => (output += text) };
  const status = await runCli(
    server,
    argv,
    { stdout: sink, stderr: sink, env },
    new AbortController().signal,
  );
  return { status, output };
}

/** An empty list in Berlin. */
export async function openList(engine, more = {}) {
  const env = cleanEnvironment({
    TZ: 'Europe/Berlin',
    ...(engine === 'PostgreSQL' && { TODO_DATABASE_URL: await postgres.createDatabase() }),
    ...more,
  });
  const { call, attention, close } = openServer(server, env);
  onTestFinished(close);
  const titles = async (args, tool = 'list_todos') => {
    const { data } = await call(tool, args);
    expect(data.total_count).toBe(data.todos.length);
    return data.todos.map(({ title }) => title);
  };
  const run = (...argv) => runInProcess(env, ...argv);
  return {
    env,
    call,
    attention: async (principal) => (await attention(principal)).items,
    titles,
    run,
    add: async (title, args) => (await call('create_todo', { title, ...args })).data.todo,
  };
}
