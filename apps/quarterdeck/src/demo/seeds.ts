import { type Environment, messageOf } from '@quarterdeck/base';
import { findBin } from '@quarterdeck/mcp-core';
import { runBin } from '../run-bin.js';
import type { ServerName } from '../servers.js';

const TIMEOUT_MS = 60_000;

const TODOS = [
  {
    title: 'Show prices with two decimals',
    description: 'Receipts say $12.5 where they should say $12.50.\nThe scripted agent can do this one.',
    due_date: 'yesterday',
    priority: 'high',
    tags: ['shop', 'for-agent'],
  },
  {
    title: 'Delete the unused CSV export',
    description: 'The scripted agent can do this one, and asks for permission first.',
    due_date: 'in 2 days',
    tags: ['shop', 'for-agent'],
  },
  { title: "Renew the shop's domain", due_date: '3 days ago', tags: ['office'] },
  { title: 'Try restoring a backup', due_date: 'tomorrow', recurrence: 'every month', tags: ['office'] },
  { title: 'Plan the spring sale', priority: 'low', tags: ['shop'] },
];

interface SeedOptions {
  root: string;
  env: Environment;
  repository: string;
}

/** Runs a server's terminal commands in turn, which works also when `up` serves read-only. Gives a failure's cause. */
async function seed(
  { root, env }: SeedOptions,
  server: ServerName,
  commands: string[][],
): Promise<string | undefined> {
  try {
    for (const args of commands) {
      const { failure, stderr } = await runBin(findBin(root, server), args, { env, timeout: TIMEOUT_MS });
      if (failure) throw new Error(stderr.trim() || failure.message);
    }
    return undefined;
  } catch (error) {
    return `Its sample data is missing. ${messageOf(error)}`;
  }
}

export function seedTodos(options: SeedOptions): Promise<string | undefined> {
  return seed(options, 'todo-mcp', [['create-todos', ...TODOS.map((todo) => JSON.stringify(todo))]]);
}

/** Trusts the sample repository, so that its check runs, and starts a session that asks a question. */
export function seedSession(options: SeedOptions): Promise<string | undefined> {
  const task = 'Give receipts a friendlier sign-off';
  const place = ['--project-dir', options.repository, '--worktree', '--agent-name', 'scripted-agent'];
  return seed(options, 'orchestrator-mcp', [
    ['trust', options.repository],
    ['start-agent-session', `${task}.`, '--title', task, ...place, '--ask', '--mode', 'async_poll'],
  ]);
}
