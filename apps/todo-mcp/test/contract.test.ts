import { describeContract } from '@quarterdeck/contract-suite';
import { expect } from 'vitest';

describeContract({
  bin: 'todo-mcp',
  stalledEnv: (address) => ({ TODO_DATABASE_URL: `postgres://nobody@${address}/todos` }),
  backend: () => ({
    env: {},
    secrets: [],
    async scenario(call) {
      const { id } = (await call('create_todo', { title: 'Call the dentist', tags: ['Health'] })).data.todo;
      expect((await call('update_todo', { id, priority: 'HIGH' })).data.todo.priority).toBe('high');
      await call('create_todos', { todos: [{ title: 'Pay the bill', blocked_by: [id] }] });
      await call('undo_todo_change', { id: id + 1 });
      await call('delete_todo', { id });
      expect((await call('list_todos', {})).data.todos).toEqual([]);
      await call('restore_todo', { id });
      expect((await call('search_todos', { keyword: 'DENTIST' })).data.todos).toMatchObject([
        { id, tags: ['health'] },
      ]);
    },
  }),
});
