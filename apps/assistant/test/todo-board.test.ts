import { sleep } from '@quarterdeck/base';
import { expect, test } from 'vitest';
import { openAssistant } from './assistant.js';
import { openPage, useBrowser } from './browser.js';
import { poll } from './poll.js';
import { isInSight, overflowOf, PHONE, shootAll } from './screens.js';
import { useSharedTodos } from './shared-todos.js';

useSharedTodos();
useBrowser();

/** The board in Tokyo, over a service in Berlin. */
async function openBoard(todos = [], options = {}, env = {}) {
  const assistant = await openAssistant(undefined, env);
  if (todos.length > 0) expect((await assistant.tool('create_todos', { todos })).error).toBeUndefined();
  const opened = await openPage(assistant, { timezoneId: 'Asia/Tokyo', ...options });
  const { page } = opened;
  const sent = [];
  page.on('request', (request) => {
    const tool = /tools\/todo-mcp\/(?!list)(\w+)$/.exec(request.url())?.[1];
    if (tool) sent.push([tool, request.postDataJSON()]);
  });
  await opened.go('Todos');
  return {
    ...opened,
    sent,
    assistant,
    tool: assistant.tool,
    focused: () => page.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.innerText),
    stored: async () => (await assistant.tool('list_todos')).data.todos,
    rows: () => page.locator('.todo-row .todo').allInnerTexts(),
    outcome: () => page.getByRole('status', { name: 'Outcome' }).innerText(),
    show: (label) => page.getByLabel('Show').selectOption({ label }),
    async add(text, due?) {
      await page.getByLabel('New todo').fill(text);
      if (due) await page.getByLabel('When').first().fill(due);
      await page.keyboard.press('Enter');
    },
  };
}

const titled = (...titles) => titles.map((title) => ({ title }));
const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));

test("a date in words is read in the browser's zone, and a pasted list is added and undone as one", async () => {
  const { add, outcome, stored, press, sent } = await openBoard();
  await add('<b>Rent</b>', '6 May 2099 9am');
  await poll(outcome).toContain('"<b>Rent</b>", due Wednesday 2099-05-06 09:00');
  await add('- Milk\n\n- Eggs', '7 May 2099');
  await poll(outcome).toMatch(/Added 2 todos\. Due Thu,? 7 May 2099/);
  expect(sent[1]).toMatchObject(['create_todos', { todos: titled('Milk', 'Eggs'), time_zone: 'Asia/Tokyo' }]);
  await press('Undo');
  await poll(stored).toMatchObject([{ due_date: '2099-05-06T00:00:00.000Z' }]);
});

test('todos typed faster than they are answered all arrive, and a refused one is kept', async () => {
  const { page, add, stored } = await openBoard();
  await page.route('**/create_todo', (route) => sleep(400).then(() => route.continue()));
  await add('Dentist', '03/04/2099');
  for (const title of ['One', 'Two', 'Three']) {
    await page.keyboard.type(title);
    await page.keyboard.press('Enter');
  }
  await poll(stored).toMatchObject(titled('One', 'Two', 'Three'));
  expect(await page.getByLabel('Refused todo').inputValue()).toBe('Dentist');
  expect(await page.getByRole('alert').innerText()).toContain('Write 2099-');
  await page.getByLabel('When').last().fill('3 April 2099');
  await page.keyboard.press('Enter');
  await poll(async () => (await stored())[0]).toMatchObject({ title: 'Dentist', due_date: '2099-04-03' });

  await add('Vet', 'some day');
  await page.getByRole('alert').waitFor();
  expect([
    await page.getByLabel('New todo').inputValue(),
    await page.getByLabel('When').inputValue(),
  ]).toEqual(['Vet', 'some day']);
});

test('each view has its todos, and a row names what it waits for, also if that is not shown', async () => {
  const { page, rows, show, press, add, tool } = await openBoard([
    { title: 'Move' },
    { title: 'Van', due_date: '2099-01-01' },
    ...titled('First', 'Second'),
  ]);
  await tool('create_todo', { title: 'Pack', due_date: '2020-01-01', parent_id: 1, blocked_by: [2] });
  for (const id of [3, 4]) await tool('update_todo', { id, status: 'completed' });
  await press('Add a sub-task to Van');
  await add('Licence');
  await poll(rows).toEqual(matching(/^Move\s+1 open sub-task/, /^Pack/, /^Van/, /^Licence\s*$/));
  expect(await page.locator('[data-depth="1"]').count()).toBe(2);
  await show('Due by today');
  await poll(rows).toEqual(matching(/^Pack[^]*Sub-task of Move\s+Blocked by “Van”\s+overdue/));
  await show('Ready');
  await poll(rows).toEqual(matching(/^Licence\s+Sub-task of Van/));
  await show('Done this week');
  await poll(rows).toEqual(matching(/^Second\s+Done .*\d:\d\d/, /^First/));
  await tool('create_todo', { title: 'Now', due_date: 'today', time_zone: 'Asia/Tokyo' });
  await show('Due this week');
  await poll(rows).toEqual(matching(/^Now/));
});

test('the editor keeps a refused draft, and sends only what was edited', async () => {
  const { page, press, tool, sent, stored } = await openBoard([
    { title: 'Paint', due_date: '2099-01-01T09:00', tags: ['home', 'old'] },
    ...titled('Flat', 'Brush'),
  ]);
  await press('Edit Paint');
  await tool('update_todo', { id: 1, add_tags: ['chat'] });
  await page.getByLabel('Tags').fill('home, new');
  await page.getByLabel('Repeats').fill('every year');
  await page.getByLabel('Sub-task of').selectOption({ label: 'Flat (2)' });
  await page.getByLabel('Blocked by').selectOption({ label: 'Flat (2)' });
  await press('Save');
  await poll(() => page.getByRole('alert').innerText()).toMatch(/cycle[^]*Leave this link out/);
  await press('Remove the blocker Flat');
  // The keys pass Brush, Flat and Brush again, and only the last is chosen.
  for (const key of ['ArrowDown', 'ArrowDown', 'ArrowUp']) await page.keyboard.press(key);
  await press('Save');
  await poll(() => page.evaluate(() => document.activeElement.ariaLabel)).toBe('Edit Paint');
  expect(sent.at(-1)[1]).toEqual({
    id: 1,
    add_tags: ['new'],
    remove_tags: ['old'],
    recurrence: 'every year',
    parent_id: 2,
    blocked_by: [3],
    time_zone: 'Asia/Tokyo',
  });
  expect((await stored())[0].tags.toSorted()).toEqual(['chat', 'home', 'new']);
});

test("Undo takes back the board's own change, and no other", async () => {
  const { page, press, outcome, stored, tool, sent, rows } = await openBoard([
    { title: 'Bins', due_date: '2099-01-01', recurrence: 'every week' },
  ]);
  await poll(rows).toEqual(matching(/↻ every week/));
  await page.getByLabel('Done: Bins').press('Space');
  await poll(outcome).toContain('Its next repeat is todo 2');
  expect(sent[0][1].time_zone).toBe('Asia/Tokyo');
  await page.keyboard.press('Control+z');
  await poll(outcome).toContain('Undid completing');
  await poll(rows).toEqual(matching(/1 Jan/));

  await press('Edit Bins');
  await page.getByLabel('Due').fill('1 January 2099');
  await press('Save');
  await poll(outcome).toContain('needed no change');
  expect(await page.getByRole('button', { name: 'Undo' }).count()).toBe(0);

  await press('Edit Bins');
  await press('Delete');
  await poll(outcome).toMatch(/^Deleted todo 1 "Bins"\.\s*Undo$/);
  await press('Undo');
  await press('Edit Bins');
  await page.getByLabel('Title').fill('Glass');
  await press('Save');
  await poll(outcome).toContain('Glass');
  await tool('update_todo', { id: 1, priority: 'high' });
  await press('Undo');
  await poll(outcome).toContain('nothing was undone');
  expect(await stored()).toMatchObject([{ title: 'Glass', priority: 'high' }]);
});

test('a server with the basic tools is offered only what it takes', async () => {
  const { page, add, press, rows, sent } = await openBoard(
    [],
    {},
    {
      MCP_SERVER_COMMAND: process.execPath,
      MCP_SERVER_ARGS: `${import.meta.dirname}/basic-todo-server.mjs`,
    },
  );
  await add('Milk\nEggs', '2099-01-01');
  await poll(rows).toEqual(matching(/^Milk[^]*1 Jan 2099/, /^Eggs/));
  expect(await page.getByLabel('Show').locator('option').allInnerTexts()).toEqual([
    'Active',
    'Due this week',
    'Completed',
    'Archived',
    'All',
    'Deleted',
  ]);
  await press('Edit Milk');
  expect(await page.getByLabel(/Repeats|Blocked by|sub-task|Search|agent$/i).count()).toBe(0);
  await page.getByLabel('Tags').fill('#shop');
  await press('Save');
  await poll(rows).toEqual(matching(/[^#]#shop/, /^Eggs/));
  expect(sent.map(([tool]) => tool)).toEqual(['create_todo', 'create_todo', 'update_todo']);
  expect(await page.getByRole('button', { name: 'Undo' }).count()).toBe(0);
});

const FULL_LIST = [
  { title: 'Move to the new flat', due_date: 'in 3 weeks', priority: 'high', tags: ['home'] },
  { title: 'Release version 2.4', due_date: 'in 4 days', tags: ['work'] },
  { title: 'Get the landlord to sign the handover form', due_date: 'yesterday', priority: 'high' },
  { title: 'Fix the flaky checkout test', due_date: 'today', tags: ['work', 'ci'] },
  { title: 'Water the plants', due_date: 'today', recurrence: 'every 3 days after completion' },
  { title: 'Pay the rent', recurrence: 'every month on the 1st', tags: ['money'] },
  { title: 'Call the dentist', due_date: 'tomorrow 9am', description: 'Ask whether the crown can wait.' },
  ...['Renew the passport', 'File the tax return', 'Service the bike', 'Return the library books'].map(
    (title, index) => ({ title, due_date: `in ${index * 5 + 2} days` }),
  ),
  ...`Back up the laptop, Book the train, Cancel the gym, Descale the kettle, Sort the photos, Order printer ink,
    Review the budget, Sell the old desk, Update the CV, Wash the car, Plan the summer trip, Mend the jacket,
    Rotate the API keys, Read the lease, Buy a birthday present, Clean the oven, Replace the smoke alarm,
    Send the invoice, Try the new bakery, Donate old clothes, Compare energy tariffs, Frame the print, Tune the piano`
    .split(/,\s+/)
    .map((title, index) => ({ title, priority: index % 5 ? 'medium' : 'low' })),
];
const LINKED = [
  { title: 'Book a van', parent_id: 1, due_date: 'in 2 days', blocked_by: [3] },
  { title: 'Pack the kitchen', parent_id: 1 },
  { title: 'Redirect the post', parent_id: 1, priority: 'low' },
  { title: 'Write the release notes', parent_id: 2, due_date: 'tomorrow' },
  { title: 'Tag and publish', parent_id: 2, blocked_by: [3, 4] },
  { title: 'Read the meters', parent_id: 1 },
];

const CHORES = Array.from({ length: 260 }, (_, index) => ({ title: `Chore ${index + 1}` }));

test('among 300 todos one is found, linked to and added in sight, on any screen', async () => {
  const { assistant, page, tool, press, rows, outcome, add, show, focused } = await openBoard(FULL_LIST, {
    timezoneId: 'Europe/Berlin',
  });
  for (const todos of [LINKED, CHORES.slice(0, 100), CHORES.slice(100, 200), CHORES.slice(200)])
    await tool('create_todos', { todos });
  await page.getByRole('button', { name: 'Show more (100 of 300)' }).waitFor();
  await shootAll(page, 'todos');

  await add('Sweep the yard');
  await poll(async () => (await rows())[0]).toMatch(/^Sweep the yard/);
  await page.getByRole('searchbox').fill('chore 259');
  await poll(rows).toEqual(matching(/^Chore 259/));
  await tool('update_todo', { id: 299, status: 'completed', tags: ['#ci'], description: 'One\n  Two' });
  await page.getByRole('link', { name: 'Search all todos' }).click();
  await page.reload();
  await poll(rows).toEqual(matching(/^Chore 259[^]* #ci\nOne\n {2}Two/));
  await page.getByRole('searchbox').fill('#ci');
  await poll(rows).toEqual(matching(/^Fix the flaky/, /^Chore 259/));
  expect(new URL(page.url()).hash).toBe('#/todos?q=%23ci&view=all');

  await page.goto(`${assistant.url}/#/todos?id=298`);
  await poll(focused).toMatch(/^Chore 258/);
  expect(await page.locator('.highlighted').allInnerTexts()).toEqual(matching(/^Chore 258/));
  await page.goto(`${assistant.url}/#/todos?id=999`);
  await page.getByText('Todo 999 was deleted').waitFor();
  await show('Ready');
  await show('Active');

  await page.setViewportSize(PHONE);
  await page.getByLabel('Done: Book a van').click();
  await poll(outcome).toContain('still waiting');
  expect(await isInSight(page.locator('.toast.warning'))).toBe(true);
  await press('More for Move to the new flat');
  await shootAll(page, 'todos-more');
  await press('Add a sub-task');
  await page.keyboard.press('Escape');
  await press('Close message');
  await press('Edit Chore 50');
  await page.getByLabel('Due').fill('some day');
  await page.keyboard.press('Enter');
  await poll(() => isInSight(page.getByRole('form', { name: /^Edit/ }).getByRole('alert'))).toBe(true);
  await shootAll(page, 'todos-editor');
  expect(await overflowOf(page)).toBe(0);
});

test('a second click changes no other row, and the change can be undone', async () => {
  const { page, press, stored, tool, show, rows, outcome, focused } = await openBoard(
    titled('A', 'B', 'C', 'D'),
  );
  /** The second click comes once the list knows of the first, as it does after 200 ms. */
  async function clickTwice(label) {
    const { x, y, width, height } = await page.getByLabel(label).boundingBox();
    const click = () => page.mouse.click(x + width / 2, y + height / 2);
    // The list holds still for a time, which a loaded machine must not outlast.
    await page.evaluate(() => {
      const real = setTimeout;
      window.held = [];
      window.setTimeout = (work, ms) => (ms === 900 ? window.held.push(work) : real(work, ms));
      window.release = () => ((window.setTimeout = real), window.held.forEach((work) => work()));
    });
    await click();
    await page.locator('li[inert]').waitFor();
    await click();
    await page.evaluate(() => window.release());
  }
  await clickTwice('Done: A');
  await poll(rows).toEqual(matching(/^B/, /^C/, /^D/));
  await press('Undo');
  await poll(rows).toHaveLength(4);
  await page.getByLabel('Done: B').press('Space');
  await poll(focused).toMatch(/^C\s*$/);
  await page.keyboard.press('z');
  await poll(stored).toMatchObject(titled('A', 'B', 'C', 'D'));

  await tool('delete_todo', { ids: [1, 2] });
  await show('Deleted');
  await clickTwice('Restore A');
  await poll(rows).toEqual(matching(/^B/));
  expect(await outcome()).toMatch(/"A"[^]*Undo/);
  expect(await stored()).toMatchObject(titled('A', 'C', 'D'));

  await show('Active');
  await press('More for C');
  await press('Archive C');
  await poll(stored).toMatchObject(titled('A', 'D'));
  await show('Archived');
  await press('More for C');
  await press('Unarchive C');
  await poll(stored).toMatchObject(titled('A', 'C', 'D'));
});

test('an admin can leave out the todos of others, and a reader is offered no change', async () => {
  const { assistant, page, rows } = await openBoard(titled('Own'));
  const writer = await assistant.person('writer', ['todo:write']);
  await writer.tool('create_todo', { title: 'Theirs' });
  await poll(rows).toEqual(matching(/^Own/, /^Theirs\s+Belongs to writer/));
  await page.getByLabel('Only mine').click();
  await poll(rows).toEqual(matching(/^Own/));

  const { token } = await assistant.person('reader', ['todo:read'], { owner: 'writer' });
  const other = (await openPage(assistant, {}, `${assistant.url}/#/todos`)).page;
  await other.getByLabel('Token').fill(token);
  await other.keyboard.press('Enter');
  expect(await other.getByLabel('Done: Theirs').isDisabled()).toBe(true);
  expect(await other.getByRole('main').locator('button, textarea').count()).toBe(0);
});

test("unticking at once is an undo, and another client's completion is not offered for one", async () => {
  const { page, stored, outcome, tool } = await openBoard([
    { title: 'Bins', recurrence: 'weekly' },
    { title: 'Other' },
  ]);
  await page.getByLabel('Done: Bins').waitFor();
  // The rows stay as they are, as on a slow connection.
  await page.route('**/list_todos', () => undefined);
  await page.getByLabel('Done: Bins').dblclick();
  await poll(outcome).toContain('Undid completing');
  expect(await stored()).toMatchObject(titled('Bins', 'Other'));
  await tool('update_todo', { id: 2, status: 'completed' });
  await page.getByLabel('Done: Other').click();
  await poll(outcome).toContain('completed already');
  expect(await page.getByRole('button', { name: 'Undo' }).count()).toBe(0);
});

test('a draft stays through another Edit, a reload, and its todo leaving the view', async () => {
  const { page, press, tool, rows } = await openBoard(titled('Rent', 'Tax'));
  await press('Edit Rent');
  await page.getByLabel('Description').fill('New account');
  await page.getByLabel('New todo').fill('Half a thou');
  await press('Edit Tax');
  await page.keyboard.press('Escape');
  await tool('update_todo', { id: 1, status: 'completed' });
  await page.reload();
  await poll(rows).toEqual(matching(/Tax/));
  expect(await page.getByLabel('New todo').inputValue()).toBe('Half a thou');
  await press('Save');
  await poll(async () => (await tool('list_todos', { status: 'completed' })).data.todos[0].description).toBe(
    'New account',
  );
});
