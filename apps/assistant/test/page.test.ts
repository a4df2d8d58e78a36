import { expect, test } from 'vitest';
import { openAssistant, TOKEN } from './assistant.js';
import { openPage, useBrowser } from './browser.js';
import { poll } from './poll.js';
import { useSharedTodos } from './shared-todos.js';

useSharedTodos();
useBrowser();

test('the keyboard reaches every view, and history and a reload keep it', async () => {
  const assistant = await openAssistant();
  for (const title of ['Milk', 'Eggs'])
    await assistant.tool('create_todo', { title, due_date: '2020-01-01' });
  const { page, press, textOf } = await openPage(assistant);
  const type = async (...keys) => {
    for (const key of keys) await page.keyboard.press(key);
  };
  const focused = () => page.evaluate(() => document.activeElement.innerText);
  await poll(textOf('Inbox')).toContain('Eggs');
  expect(page.url()).not.toContain('code=');
  await type('Tab');
  expect(await focused()).toBe('Skip to the content');
  await type('Enter', 'j', 'j', 'k');
  expect(await focused()).toMatch(/^Milk/);
  await type('?');
  expect(await page.getByRole('dialog').innerText()).toContain('Next row');
  await type('Escape');
  await poll(focused).toMatch(/^Milk/);
  await type('Enter');
  await poll(() => page.url()).toMatch(/#\/todos\?id=1$/);

  await type('g', 'p');
  await page.reload();
  await poll(textOf('Processes')).toContain('Set SUPERVISORD_URL');
  await page.goBack();
  await poll(textOf('Todos')).toContain('Milk');

  const message = page.getByLabel('Message', { exact: true });
  await press('Chat');
  expect(await message.isVisible()).toBe(false);
  await type('g', 'c');
  await page.locator('textarea:focus').waitFor();
  await page.keyboard.type('gi');
  expect([await message.inputValue(), await page.title()]).toEqual(['gi', '(2) Todos · Quarterdeck']);
});

test('on a narrow phone a token signs in, every view fits, and signing out leaves no draft', async () => {
  const assistant = await openAssistant();
  const { page, go, press, textOf, shoot } = await openPage(
    assistant,
    { viewport: { width: 320, height: 640 } },
    assistant.url,
  );
  await page.getByLabel('Token').fill(TOKEN);
  await page.keyboard.press('Enter');
  await poll(textOf('Inbox')).toContain('Nothing needs you');
  await shoot('empty-inbox');
  for (const view of ['Sessions', 'Agents', 'Processes', 'Todos', 'Rules', 'Chat']) {
    await go(view);
    await page.getByRole('region', { name: view, exact: true }).waitFor();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  }
  await page.getByLabel('Message', { exact: true }).fill('Private thought');
  const stored = () => page.evaluate(() => JSON.stringify(localStorage));
  expect(await stored()).toContain('Private thought');
  await press('Settings');
  await page.getByLabel('Theme').selectOption('dark');
  await shoot('settings');
  await press('Sign out');
  await page.getByRole('heading', { name: 'Sign in', exact: true }).waitFor();
  expect(await stored()).not.toMatch(/Private thought|quarterdeck\.session/);
  expect(await page.locator('html').getAttribute('data-theme')).toBe('dark');
  await shoot('signed-out');
});

test("one filter's rows are never shown as another's, and a view that throws leaves the others", async () => {
  const assistant = await openAssistant();
  await assistant.tool('create_todo', { title: 'Milk' });
  const { page, go, textOf } = await openPage(assistant);
  await page.route('**/api/rules*', (route) => route.fulfill({ json: {} }));
  await go('Rules');
  await page.getByRole('heading', { name: 'This view cannot be shown' }).waitFor();
  await go('Todos');
  await poll(textOf('Todos')).toContain('Milk');
  await page.route('**/list_todos', (route) => route.abort());
  await page.getByLabel('Show').selectOption('deleted');
  await poll(textOf('Todos')).toContain('does not answer');
  expect(await textOf('Todos')()).not.toContain('Milk');
});
