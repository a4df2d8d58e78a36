import type { Answers } from './answers.js';
import type { Call } from './programs.js';

interface Page {
  todos: { id: number }[];
  total_count: number;
}

/** Between them they use every stored sort key, tag row and count. */
const FILTERS = [
  ...['due_date', 'priority', 'created_at', 'updated_at', 'title'].map((sort) => ({ status: 'all', sort })),
  ...['active', 'completed', 'archived'].map((status) => ({ status })),
  { priority: 'high' },
  { tags: ['home', 'büro'] },
  { due_date_filter: 'overdue' },
  { status: 'all', limit: 2, offset: 1, reverse: true },
];

/** Reads every recorded todo, then changes the list. */
export async function useTodos(call: Call, answers: Answers): Promise<void> {
  const noteIds = async (
    tool: string,
    args: object,
    name = `${tool} ${JSON.stringify(args)}`,
  ): Promise<void> => {
    const { todos, total_count } = await call<Page>(tool, args);
    answers.noteValue(name, { ids: todos.map(({ id }) => id), total_count });
  };
  for (const status of ['all', 'deleted'])
    answers.noteValue(`${status} todos`, await call('list_todos', { status }));
  for (const filter of FILTERS) await noteIds('list_todos', filter);
  for (const keyword of ['MÜLLER', '寿司', '100%']) await noteIds('search_todos', { keyword, status: 'all' });

  const [deleted] = (await call<Page>('list_todos', { status: 'deleted' })).todos;
  answers.noteValue('restored todo', await call('restore_todo', { id: deleted!.id }));
  answers.noteValue(
    'changed todo',
    await call('update_todo', { id: 1, tags: ['later'], status: 'completed' }),
  );
  answers.noteValue('new todo', await call('create_todo', { title: 'After the upgrade', tags: ['later'] }));
  await noteIds('list_todos', { status: 'all', tags: ['later'] }, 'todos with the new tag');
  await noteIds('list_todos', {}, 'active todos after the changes');
}
