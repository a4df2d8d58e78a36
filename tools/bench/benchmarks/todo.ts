import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';
import { connect, type Connection } from '@quarterdeck/contract-suite';
import { cleanEnvironment, runBin, startPostgres, temporaryFolder } from '@quarterdeck/testing';
import { type Benchmark, type Defer, type Figure, medians, timed, timedCall } from '../harness.js';
import { tasksFile } from '../todo/tasks.js';
import type { Plan } from '../todo/terminal.process.js';

export const method = `
The commands run in a terminal with 10,000 active todos, against Node running an empty file; medians of 41,
and of 3 for Taskwarrior. Nearly all of \`todo-mcp list\` is the loading of its libraries, so only a second
implementation without them would meet its target. A page is a whole \`list_todos\` call for 50 rows with
100,000 todos stored, against 1,000; medians of 200. Importing is 100,000 todos against 10,000; medians of
3.`;

type Env = Record<string, string>;

const PAGES = {
  'the first page': {},
  'a ready page': { ready: true },
  'high priority': { priority: 'high' },
  'completed, newest first': { status: 'completed', sort: 'completed_at' },
};

/** An admin's filter runs the statements that the owner's own call does. */
const OWNER_PAGES = {
  "one owner's first page": { owner: 'ops' },
  "one owner's tag": { owner: 'ops', tags: ['work'] },
};

async function importInto(env: Env, file: string, ...flags: string[]): Promise<void> {
  const { status, stderr } = await runBin('todo-mcp', ['import', file, ...flags], env);
  if (status !== 0) throw new Error(stderr);
}

async function pageFigures(defer: Defer, engine: string, emptyList: () => Promise<Env>): Promise<Figure[]> {
  const serverWith = async (count: number): Promise<Connection & { env: Env }> => {
    const env = await emptyList();
    await importInto(env, tasksFile(count, 2));
    const server = await connect('todo-mcp', { env });
    defer(server.close);
    return { ...server, env };
  };
  const [few, many] = [await serverWith(1000), await serverWith(100_000)];
  const figures: Figure[] = [];
  const measure = async (pages: Record<string, object>): Promise<void> => {
    for (const [name, args] of Object.entries(pages)) {
      const ms = await medians(
        { few: () => timedCall(few, 'list_todos', args), many: () => timedCall(many, 'list_todos', args) },
        { warmUp: 50, samples: 200 },
      );
      figures.push({ name: `${engine}: ${name}`, unit: 'ms', value: ms.many, baseline: ms.few, target: 2 });
    }
  };
  await measure(PAGES);
  for (const { env } of [few, many]) await importInto(env, tasksFile(1000, 2), '--owner', 'ops');
  await measure(OWNER_PAGES);
  return figures;
}

async function importFigure(engine: string, emptyList: () => Promise<Env>): Promise<Figure> {
  const importing = (file: string) => async (): Promise<number> => {
    const env = await emptyList();
    return timed(() => importInto(env, file));
  };
  const ms = await medians(
    { few: importing(tasksFile(10_000, 2)), many: importing(tasksFile(100_000, 2)) },
    { warmUp: 0, samples: 3 },
  );
  return { name: `${engine}: importing`, unit: 'ms', value: ms.many, baseline: ms.few, target: 12 };
}

/** util-linux's `script` gives the terminal. */
function timeInTerminal(plan: Plan, env: Env): Record<string, number> {
  const file = path.join(temporaryFolder(), 'plan.json');
  fs.writeFileSync(file, JSON.stringify(plan));
  execFileSync('script', ['-qec', 'stty cols 120 rows 60; "$NODE" "$TIMER" "$PLAN"', '/dev/null'], {
    env: {
      ...env,
      NODE: process.execPath,
      TIMER: path.join(import.meta.dirname, '../todo/terminal.process.mjs'),
      PLAN: file,
    },
    stdio: ['ignore', 'ignore', 'inherit'],
  });
  return JSON.parse(fs.readFileSync(file, 'utf8')) as Record<string, number>;
}

async function terminalFigures(): Promise<Figure[]> {
  const folder = temporaryFolder();
  const [empty, taskrc] = [path.join(folder, 'empty.mjs'), path.join(folder, 'taskrc')];
  fs.writeFileSync(empty, '');
  fs.writeFileSync(taskrc, `data.location=${folder}\n`);
  const env = cleanEnvironment({ TERM: 'xterm-256color', TASKRC: taskrc });
  const file = tasksFile(10_000);
  await importInto(env, file);
  execFileSync('task', ['import', file], { env, stdio: 'ignore' });

  const list = [path.join(packageInfo().root, 'dist/todo-mcp.mjs'), 'list'];
  const ms = {
    ...timeInTerminal(
      { commands: { node: [process.execPath, empty], ours: [process.execPath, ...list] }, samples: 41 },
      env,
    ),
    ...timeInTerminal(
      { commands: { all: ['task', 'list'], page: ['task', 'list', 'limit:50'] }, samples: 3 },
      env,
    ),
  };
  const figure = (name: string, value: number | undefined): Figure => ({
    name,
    unit: 'ms',
    value: value!,
    baseline: ms.node!,
  });
  return [
    { ...figure('`todo-mcp list`', ms.ours), target: 2.5 },
    figure('`task list`', ms.all),
    figure('`task list limit:50`', ms.page),
  ];
}

const benchmark: Benchmark = async (defer) => {
  const figures = await terminalFigures();
  const postgres = await startPostgres();
  defer(() => postgres.stop());
  for (const engine of ['SQLite', 'PostgreSQL']) {
    const emptyList = async (): Promise<Env> => ({
      QUARTERDECK_HOME: temporaryFolder(),
      ...(engine === 'PostgreSQL' && { TODO_DATABASE_URL: await postgres.createDatabase() }),
    });
    figures.push(...(await pageFigures(defer, engine, emptyList)), await importFigure(engine, emptyList));
  }
  return figures;
};
export default benchmark;
