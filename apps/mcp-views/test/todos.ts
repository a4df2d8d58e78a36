import { expect, test } from 'vitest';
import { openView, startServer } from './host.js';

const MARKUP = '<img src=x onerror=alert(1)> **bold** </script>';

export function todosView() {
  test('completes, undoes, adds, edits, deletes and restores at 360 px, within the filter of its call', async () => {
    const server = await startServer('todo-mcp');
    await server.call('create_todos', {
      todos: [
        { title: 'Renew the certificate', tags: ['ops'], priority: 'high', due_date: '2001-02-03' },
        { title: MARKUP, tags: ['ops'] },
        { title: 'Water the plants' },
      ],
    });
    const stored = async (id) =>
      (await server.call('list_todos', { ids: [id], status: 'all' })).data!.todos[0];
    const { page, view, text, textsOf, press, overflow, shoot } = await openView(
      server,
      'list_todos',
      { tags: 'ops' },
      { width: 360 },
    );
    const titles = textsOf('[data-id]');
    await expect.poll(titles).toEqual(['Renew the certificate', MARKUP]);

    await view.getByLabel('Done: Renew the certificate').press('Space');
    await expect.poll(titles).toEqual([MARKUP]);
    expect(await stored(1)).toMatchObject({ status: 'completed' });
    await page.keyboard.press('z');
    await expect.poll(titles).toHaveLength(2);

    await view.getByLabel('New todo').fill('Rotate the keys');
    await view.getByLabel('When').fill('someday soon');
    await page.keyboard.press('Enter');
    await expect.poll(() => view.getByRole('alert').innerText()).toContain('someday soon');
    expect(await view.getByLabel('New todo').inputValue()).toBe('Rotate the keys');
    await view.getByLabel('When').fill('2099-01-02');
    await view.getByLabel('New todo').press('Enter');
    await expect.poll(titles).toEqual(['Rotate the keys', 'Renew the certificate', MARKUP]);
    expect(await stored(4)).toMatchObject({ title: 'Rotate the keys', due_date: '2099-01-02' });
    expect(await overflow()).toBe(0);
    await shoot('todos-narrow');

    await press('Edit Rotate the keys');
    await view.getByLabel('Title').fill('Rotate all keys');
    await page.keyboard.press('Enter');
    await expect.poll(() => stored(4)).toMatchObject({ title: 'Rotate all keys' });
    await view.getByLabel('Show').selectOption('Active');
    await expect.poll(titles).toContain('Water the plants');
    expect(await text()).not.toContain('To agent');

    await press('Edit Water the plants');
    await press('Delete', view.getByRole('form', { name: /^Edit/ }));
    await expect.poll(() => view.getByLabel('Outcome').innerText()).toContain('Deleted todo 3');
    await view.getByLabel('Show').selectOption('deleted');
    await press('Restore Water the plants');
    await expect.poll(() => stored(3)).toMatchObject({ title: 'Water the plants' });
  });
}
