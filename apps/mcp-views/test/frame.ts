import { connect, type Connection } from '@quarterdeck/contract-suite';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openView } from './host.js';

export function anyView() {
  let server: Connection;
  beforeAll(async () => {
    server = await connect('todo-mcp');
    await server.call('create_todos', {
      todos: Array.from({ length: 30 }, (_, index) => ({ title: `Task ${index}` })),
    });
  });
  afterAll(() => server.close());

  test("follows the client's theme, colours and height", async () => {
    const hostContext = { theme: 'dark', containerDimensions: { maxHeight: 400 } };
    const { page, view, text, textsOf, shoot } = await openView(server, 'list_todos', {}, { hostContext });
    const background = () => view.locator('body').evaluate((body) => getComputedStyle(body).backgroundColor);
    const height = async () => (await page.locator('iframe').boundingBox())!.height;
    const change = (context) =>
      page.evaluate((given) => (window as any).bridge.setHostContext(given), context);
    await expect.poll(textsOf('[data-id]')).toHaveLength(30);
    await expect.poll(text).toMatch(/^Todos\s+30 todos[^]*Read just now/);
    await expect.poll(height).toBe(400);
    expect(await background()).toBe('rgb(24, 30, 36)');
    await shoot('todos-dark');

    await view.getByRole('searchbox').fill('Task 17');
    await expect.poll(height).toBeLessThan(400);
    await change({ theme: 'light', containerDimensions: { height: 600 } });
    await expect.poll(height).toBe(600);
    expect(await background()).toBe('rgb(255, 255, 255)');
    await change({ styles: { variables: { '--color-background-primary': 'rgb(1, 2, 3)' } } });
    await expect.poll(background).toBe('rgb(1, 2, 3)');
  });

  test('keeps what it shows when the client declines a call, and says so', async () => {
    const { view, host, text, textsOf, press } = await openView(server, 'list_todos', { limit: 2 });
    await expect.poll(text).toContain('Read just now');
    host.declines = true;
    await view.getByLabel('Done: Task 0').click();
    await expect.poll(() => view.getByLabel('Outcome').innerText()).toMatch(/update_todo.*The user declined/);
    await expect.poll(text).toContain('Out of date');
    expect(await textsOf('[data-id]')()).toEqual(['Task 0', 'Task 1']);
    expect(await view.getByLabel('Done: Task 0').isChecked()).toBe(false);
    host.declines = false;
    await press('Refresh');
    await expect.poll(text).not.toContain('Out of date');
  });

  test('shows the result alone in a client that lets it call nothing', async () => {
    const { view, host, text, textsOf } = await openView(
      server,
      'list_todos',
      { ready: true, limit: 2 },
      { capabilities: {} },
    );
    await expect.poll(textsOf('[data-id]')).toEqual(['Task 0', 'Task 1']);
    expect(await text()).toContain('2 of 30');
    expect(await view.locator('a, button, select, input:enabled').count()).toBe(0);
    expect(host.calls).toEqual([]);
  });

  test('shows a call that failed with its hint, and one that was cancelled', async () => {
    const args = { due_to: 'someday soon' };
    const { error } = await server.call('list_todos', args);
    const failed = await openView(server, 'list_todos', args);
    await expect.poll(failed.text).toBe(`${error!.message} ${error!.hint}`);
    const cancelled = await openView(server, 'list_todos', {}, { isCancelled: true });
    await expect.poll(cancelled.text).toBe('The call was cancelled. The user stopped it.');
  });
}
