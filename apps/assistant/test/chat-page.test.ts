import fs from 'node:fs';
import {
  freePort,
  scriptedAgentCommand,
  serveHandlers,
  startBin,
  temporaryFolder,
} from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { calling, never, openAssistant } from './assistant.js';
import { openPage, useBrowser } from './browser.js';
import { poll } from './poll.js';
import { useSharedTodos } from './shared-todos.js';
import { begin, slowToStop, threadWhen } from './threads.js';

useSharedTodos();
useBrowser();

const PHONE = { viewport: { width: 320, height: 568 }, hasTouch: true };

const boxOf = (page) => page.getByLabel('Message', { exact: true });
const logOf = (page) => () => page.getByRole('log', { name: 'Conversation' }).innerText();
const idle = (page) => poll(() => page.locator('.chat .pulse, .composer :text-is("Stop")').count()).toBe(0);
const addTodos = ({ tool }, titles = ['Milk', 'Eggs', 'Tea']) =>
  tool('create_todos', { todos: titles.map((title) => ({ title })) });
const todosLeft = async ({ tool }) => (await tool('list_todos')).data.total_count;

function gate() {
  let open;
  const opened = new Promise((resolve) => (open = resolve));
  return { open, opened };
}

test('a sentence becomes a todo on the board; its thread is reopened, renamed and deleted, and drafts stay', async () => {
  const reply = gate();
  const assistant = await openAssistant(({ last }) =>
    last.role === 'tool'
      ? reply.opened.then(() => 'Added for **Friday**.')
      : { calls: [['create_todo', { title: 'Call the dentist', due_date: '2099-01-02' }]] },
  );
  const { page, go, press, textOf, shoot } = await openPage(assistant);
  await go('Todos');
  await boxOf(page).fill('Remind me:\n- dentist\n    on Friday');
  await page.getByRole('button', { name: 'Send' }).dblclick();
  await poll(logOf(page)).toMatch(
    /^Remind me:\n- dentist\n {4}on Friday\s+create_todo\s+completed[^]*Thinking…$/,
  );
  await poll(textOf('Todos')).toContain('Call the dentist');
  await boxOf(page).fill('Half a thought');
  await press('Past threads');
  await poll(textOf('Chat')).toContain('working');
  await shoot('chat-threads');
  await press(/^Remind me: - dentist on Friday./);
  reply.open();
  await poll(() => page.locator('.chat .prose strong').innerText()).toBe('Friday');
  expect(assistant.model.requests).toHaveLength(2);

  await page.reload();
  await poll(logOf(page)).toMatch(/create_todo\s+completed[^]*Added for Friday\.$/);
  expect(await boxOf(page).inputValue()).toBe('Half a thought');
  await press('New thread');
  expect(await boxOf(page).inputValue()).toBe('');
  await press('Past threads');
  await press(/^Rename Remind/);
  await page.getByLabel('Title', { exact: true }).fill('Dentist');
  await page.keyboard.press('Enter');
  await press(/^Dentist./);
  await poll(() => boxOf(page).inputValue()).toBe('Half a thought');
  await press('Past threads');
  await press('Delete Dentist');
  await page.getByRole('dialog').getByRole('button', { name: 'Delete' }).click();
  await poll(textOf('Chat')).toContain('No past threads');
});

test('a fast answer keeps the log at its end until the person scrolls up, and a second tab stops it', async () => {
  const more = gate();
  const lines = (from) => Array.from({ length: 150 }, (_, index) => `Line ${from + index}.\n\n`);
  const assistant = await openAssistant(() => ({
    pieces: [...lines(0), more.opened, ...lines(150), never()],
  }));
  const { page, say } = await openPage(assistant);
  const log = page.getByRole('log', { name: 'Conversation' });
  const fromEnd = () => log.evaluate((box) => box.scrollHeight - box.scrollTop - box.clientHeight);
  await say('Ramble');
  await poll(logOf(page)).toContain('Line 149.');
  await poll(fromEnd).toBeLessThan(2);
  await log.evaluate(
    (box) => new Promise((resolve) => ((box.onscroll = () => resolve()), (box.scrollTop = 100))),
  );
  more.open();
  await poll(logOf(page)).toContain('Line 299.');
  expect(await log.evaluate((box) => box.scrollTop)).toBe(100);

  const other = await page.context().newPage();
  await other.goto(page.url());
  await other.getByRole('button', { name: 'Stop', exact: true }).click();
  await assistant.model.requests[0].closed;
  await poll(logOf(page)).toMatch(/Line 299\.\s+Stopped\.$/);
  const shown = await logOf(page)();
  await page.reload();
  await poll(logOf(page)).toBe(shown);
});

test('an approval takes no key from the message, outlasts a restart, and is given by keyboard', async () => {
  const reply = gate();
  const script = (request) => reply.opened.then(() => calling(['delete_todo', { ids: [1, 2, 3] }])(request));
  const first = await openAssistant(script, { APP_PORT: String(await freePort()) });
  await addTodos(first);
  const { page, say, textOf, shoot } = await openPage(first);
  await say('Clear the list');
  await page.keyboard.type('and ');
  reply.open();
  await poll(textOf('Approval')).toMatch(/Delete 3 todos\?[^]*"Tea"/);
  await page.keyboard.type('then\n');
  expect([await boxOf(page).inputValue(), await todosLeft(first)]).toEqual(['and then', 3]);
  await shoot('chat-approval');

  await first.close();
  await poll(textOf('Chat')).toContain('may be out of date');
  const { APP_PORT, QUARTERDECK_HOME } = first.env;
  const second = await openAssistant(script, { APP_PORT, QUARTERDECK_HOME });
  await poll(textOf('Chat')).not.toContain('may be out of date');
  for (const key of ['Shift+Tab', 'Shift+Tab', 'Enter']) await page.keyboard.press(key);
  await poll(logOf(page)).toMatch(/Delete 3 todos\?\s+approved[^]*delete_todo\s+completed/);
  expect([await todosLeft(second), await page.evaluate(() => document.activeElement.ariaLabel)]).toEqual([
    0,
    'Message',
  ]);
});

test('no key is lost while a first message gets its thread', async () => {
  const { page, say } = await openPage(await openAssistant());
  const started = gate();
  await page.route('**/chat/turns', (route) => started.opened.then(() => route.continue()));
  await say('Hi');
  // The key comes at the first moment after the draft has moved to the thread.
  await page.evaluate(() => {
    const type = () => queueMicrotask(() => document.execCommand('insertText', false, 'a'));
    addEventListener('quarterdeck:draft-written', type, { once: true });
  });
  started.open();
  await poll(logOf(page)).toContain('Hello there.');
  expect(await boxOf(page).inputValue()).toBe('a');
});

test('on a phone a long approval is pointed to and in reach, and a declined one stays so', async () => {
  const reply = gate();
  const ids = Array.from({ length: 30 }, (_, index) => index + 1);
  const calls = [
    ['undo_todo_change', { id: 99 }],
    ['delete_todo', { ids }],
  ];
  const assistant = await openAssistant(({ last }) =>
    last.role === 'tool' ? 'I left them.' : reply.opened.then(() => ({ calls })),
  );
  await addTodos(
    assistant,
    ids.map((id) => `Errand ${id}`),
  );
  const { page, go, say, press, shoot } = await openPage(assistant, { ...PHONE, colorScheme: 'dark' });
  await go('Chat');
  await say('Clear the list');
  await go('Todos');
  reply.open();
  await go('Chat: an approval waits');
  const { y, height } = await page.getByRole('button', { name: 'Decline' }).boundingBox();
  expect([y > 0, y + height < PHONE.viewport.height]).toEqual([true, true]);
  await shoot('chat-phone-approval');
  await press('Decline');
  await poll(logOf(page)).toContain('I left them.');
  await page.reload();
  await poll(logOf(page)).toMatch(/undo_todo_change\s+failed[^]*Delete 30 todos\?\s+declined/);
  expect(await page.locator('.chat .badge.good').count()).toBe(0);
  expect((await page.locator('.tool .result').boundingBox()).width).toBeGreaterThan(200);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  await shoot('chat-phone');
});

test("an approval in another of one's threads marks the chat and is a click away, and a stranger's does not", async () => {
  const assistant = await openAssistant((request) =>
    calling(['delete_todo', { ids: request.last.content === 'Hers' ? [4, 5, 6] : [1, 2, 3] }])(request),
  );
  const alice = await assistant.person('alice', ['write']);
  for (const [client, message] of [
    [assistant, 'Clear the list'],
    [alice, 'Hers'],
  ]) {
    await addTodos(client);
    await threadWhen('waiting', client, await begin(client, message));
  }
  const { page, press, textOf, shoot } = await openPage(assistant);
  await poll(textOf('Chat')).toContain('An approval waits in “Clear the list”');
  await poll(() => page.title()).toMatch(/^● /);
  await poll(textOf('Inbox')).toContain('An approval waits in the chat Clear the list');
  await shoot('chat-waits-elsewhere');
  await press('Open that thread');
  await press('Approve');
  await poll(logOf(page)).toMatch(/delete_todo\s+completed/);
  await press('New thread');
  await poll(textOf('Chat')).toMatch(/What needs doing\?(?![^]*An approval waits)/);
  await poll(() => page.title()).not.toContain('●');
});

test('a reload during an approved call shows it at work, and then its result', async () => {
  const { env, release } = await slowToStop();
  const assistant = await openAssistant(calling(['stop_process', { name: 'all' }]), {
    ...env,
    REQUEST_TIMEOUT: '60',
  });
  const { page, say, press, textOf } = await openPage(assistant);
  await say('Stop everything');
  await poll(textOf('Approval')).toMatch(/Stop 1 process: slow \(RUNNING\)\.\s+name\s+all\s+Approve/);
  await press('Approve');
  await poll(logOf(page)).toContain('approved');
  await page.reload();
  await poll(logOf(page)).toMatch(/approved[^]*stop_process\s+working/);
  release();
  await poll(logOf(page)).toMatch(/stop_process\s+completed/);
});

test("a slow session's answer arrives as a card that links to it", async () => {
  const env = { QUARTERDECK_HOME: temporaryFolder(), AGENT_COMMAND: scriptedAgentCommand().join(' ') };
  onTestFinished(() => startBin('orchestrator-mcp', ['local', 'stop', '--force'], env).exited);
  const go = `${temporaryFolder()}/go`;
  const prompt = `wait ${go}\nsay The login test raced with its **cookie**, and now awaits it.`;
  const session = { title: 'Fix the login test', prompt, project_dir: temporaryFolder(), mode: 'async_poll' };
  const assistant = await openAssistant(
    ({ last }) =>
      last.role === 'tool' ? 'An agent is on it.' : { calls: [['start_agent_session', session]] },
    env,
  );
  const { page, say, press, textOf, shoot } = await openPage(assistant);
  await say('Have an agent fix the login test');
  await press('Approve');
  await poll(logOf(page)).toMatch(/reports back[^]*An agent is on it\.$/);
  fs.writeFileSync(go, '');
  await poll(textOf('Report')).toMatch(/Fix the login test\s+done[^]*raced with its cookie/);
  await shoot('chat-report');
  await page.getByRole('region', { name: 'Report' }).getByRole('link').click();
  expect(page.url()).toMatch(/\?thread=thread_.*#\/sessions\/ses_\w+$/);
});

test("a failed turn is tried again, a model's HTML stays text, and a refused message is kept", async () => {
  const elsewhere = await serveHandlers();
  onTestFinished(elsewhere.close);
  const replies = [
    { status: 400, message: 'Not now.' },
    `<img src="${elsewhere.url}/a.png"> <script>document.title = 'run'</script>\n\n![chart](${elsewhere.url}/b.png) [link](javascript:void(0)) End`,
  ];
  const assistant = await openAssistant(() => replies.shift(), { MAX_INPUT_LENGTH: '10' });
  const { page, say, textOf, shoot } = await openPage(assistant);
  const retry = page.getByRole('log', { name: 'Conversation' }).getByRole('button', { name: 'Try again' });
  await say('Far too long for this');
  await poll(textOf('Chat')).toContain('longer than 10');
  expect(await boxOf(page).inputValue()).toBe('Far too long for this');
  await say('Show me');
  await retry.waitFor();
  await shoot('chat-error');
  await retry.click();
  await poll(logOf(page)).toMatch(/^Show me\s+Gemini answered 400[^]*<script>[^]*Image: chart link End$/);
  await idle(page);
  expect([
    await page.locator('.prose :is(img, script, a[href^=javascript])').count(),
    await retry.count(),
    await page.title(),
    elsewhere.requests,
  ]).toEqual([0, 0, expect.stringMatching(/Quarterdeck$/), []]);
});

test('without a key an open thread says why it cannot go on, and one deleted elsewhere says that', async () => {
  const first = await openAssistant();
  const id = await begin(first, 'Hi');
  await threadWhen(undefined, first, id);
  await first.close();
  const assistant = await openAssistant(undefined, {
    QUARTERDECK_HOME: first.env.QUARTERDECK_HOME,
    GEMINI_API_KEY: '',
  });
  const { page, textOf, shoot } = await openPage(
    assistant,
    {},
    assistant.link.replace('#', `?thread=${id}#`),
  );
  await poll(textOf('Chat')).toMatch(/Hello there\.\s+Chat needs a model\. Set GEMINI_API_KEY/);
  await shoot('chat-no-key');
  await assistant.request(`/threads/${id}`, undefined, { method: 'DELETE' });
  await poll(logOf(page)).toContain('This thread is gone');
});
