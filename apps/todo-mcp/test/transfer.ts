import fs from 'node:fs';
import { Readable } from 'node:stream';
import { Redactor } from '@quarterdeck/base';
import { runCli } from '@quarterdeck/mcp-core';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect } from 'vitest';
import { Calendar } from '../src/dates/calendar.js';
import { server } from '../src/server.js';
import { Reading } from '../src/transfer/reading.js';

export function fileWith(content) {
  const file = `${temporaryFolder()}/input`;
  fs.writeFileSync(file, content);
  return file;
}

/** Runs a verb with stdout and stderr apart. */
export async function runPiped({ env }, argv, input = '') {
  const output = { stdout: '', stderr: '' };
  const sink = (name) => ({ write: (text) => (output[name] += text) });
  const stdin = Readable.from([Buffer.from(input)]);
  const terminal = { stdin, stdout: sink('stdout'), stderr: sink('stderr'), env };
  return { status: await runCli(server, argv, terminal, new AbortController().signal), ...output };
}

/** The report of an import that must succeed. */
export async function importText(list, text, ...flags) {
  const { status, stdout, stderr } = await runPiped(list, ['import', '-', ...flags], text);
  expect([status, stderr]).toEqual([0, '']);
  return stdout;
}

/** The error of an import that must fail. */
export async function refusalOf(list, content, ...flags) {
  const before = await exportText(list);
  const { status, output } = await list.run('import', fileWith(content), ...flags);
  expect([status, await exportText(list)]).toEqual([1, before]);
  return output;
}

const TIME = '2030-01-01T00:00:00.000Z';
export const exportOf = (todos, version = 1) =>
  JSON.stringify({
    format: 'quarterdeck-todos',
    version,
    todos: todos.map((todo) => ({ title: `t${todo.id}`, created_at: TIME, updated_at: TIME, ...todo })),
  });

export const exportText = async (list, ...flags) => (await runPiped(list, ['export', ...flags])).stdout;
export const exportedTodos = async (list) => JSON.parse(await exportText(list)).todos;

export const newReading = () => new Reading(new Calendar('Europe/Berlin'), new Redactor());

/** Seven todos, which between them use every field and state. */
export async function fillList({ add, call }) {
  await add('Move', {
    description: 'One\r\n\ttwo \u001b[31m\u009b\u2028 "三" 🎉\\',
    tags: ['home', 'big job'],
  });
  await add('Pack', { parent_id: 1, due_date: '2099-03-01T09:00', priority: 'high' });
  await add('Rent', { due_date: '2099-01-31', recurrence: 'every month until 2099-12-31' });
  await add('Gone', { priority: 'low' });
  await add('Shelved');
  await add('Van');
  await call('update_todo', { id: 2, blocked_by: [6, 4] });
  await call('update_todo', { id: 3, status: 'completed' });
  await call('update_todo', { id: 5, status: 'archived' });
  await call('delete_todo', { id: 4 });
}
