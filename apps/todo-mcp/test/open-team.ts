import { openList } from './open-list.js';

const person = (name, scope = 'todo:write') => ({ name, owner: name, scopes: [scope] });

/** An empty list with two people and an admin, beside the operator, who makes the list's own calls. */
export async function openTeam(engine) {
  const list = await openList(engine);
  const as = (principal) => {
    const call = (tool, args) => list.call(tool, args, { principal });
    return {
      call,
      attention: () => list.attention(principal),
      add: async (title, args) => (await call('create_todo', { title, ...args })).data.todo,
      async titles(args, tool = 'list_todos') {
        const { data } = await call(tool, args);
        return [data.total_count, ...data.todos.map(({ title }) => title)];
      },
    };
  };
  return { list, alice: as(person('alice')), bob: as(person('bob')), admin: as(person('root', 'admin')) };
}
