import { TOKEN_DATABASE_SETTINGS } from '@quarterdeck/auth';
import { TokenStore } from '@quarterdeck/auth/tokens';
import { Settings } from '@quarterdeck/base';
import { connect, connectTo } from '@quarterdeck/contract-suite';
import { cleanEnvironment } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';

test('over HTTP, two named tokens have a list each, and the shared token sees both', async () => {
  const env = cleanEnvironment();
  const tokens = await TokenStore.open(
    new Settings({ program: 'todo-mcp', specs: TOKEN_DATABASE_SETTINGS, env }),
  );
  onTestFinished(() => tokens.close());
  const operator = await connect('todo-mcp', { env, transport: 'http' });
  onTestFinished(operator.close);
  const join = async (name, client) => {
    const { token } = await tokens.create({
      name: `${name}-laptop`,
      owner: name,
      scopes: ['todo:write'],
      expires_at: null,
    });
    const session = await connectTo(operator.url, { client, headers: { authorization: `Bearer ${token}` } });
    onTestFinished(session.close);
    await session.call('create_todo', { title: `Call ${name}`, tags: [`tag-of-${name}`] });
    return session;
  };
  const [alice, bob] = [await join('alice', '1.x'), await join('bob', '2.x')];
  const completions = async ({ client }) =>
    (
      await client.complete({
        ref: { type: 'ref/prompt', name: 'plan_day' },
        argument: { name: 'tag', value: '' },
      })
    ).completion.values;

  expect((await alice.call('list_todos')).data).toMatchObject({ total_count: 1, todos: [{ id: 1 }] });
  expect((await bob.call('search_todos', { keyword: 'call' })).data).toMatchObject({
    total_count: 1,
    todos: [{ id: 2 }],
  });
  expect((await bob.call('delete_todo', { id: 1 })).error.code).toBe('not_found');
  expect([await completions(alice), await completions(bob)]).toEqual([['tag-of-alice'], ['tag-of-bob']]);
  expect((await operator.call('list_todos')).data.todos).toMatchObject([
    { owner: 'alice' },
    { owner: 'bob' },
  ]);
});
