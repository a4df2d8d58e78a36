import { startSimulator, seedDemoFleet } from '@quarterdeck/coder-simulator';
import { loadSqlite } from '@quarterdeck/database';
import {
  scriptedAgentCommand,
  serveHandlers,
  startBin,
  startSupervisord,
  temporaryFolder,
} from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { calling, never, openAssistant, TOKEN } from './assistant.js';
import { openPage, useBrowser } from './browser.js';

const Sqlite = await loadSqlite();

const PROGRAMS = `[program:mailer]
command=sh -c "echo '<b>smtp</b> refused the connection' >&2; exit 3"
startretries=0
[program:web]
command=sleep 600
startsecs=0`;

useBrowser();

function rowsOf({ env }) {
  const database = new Sqlite(`${env.QUARTERDECK_HOME}/todo.db`, { readonly: true });
  const rows = database.prepare("select * from todos where shelf != 'deleted'").all();
  database.close();
  return rows;
}

test('a typed sentence becomes a row, shows on the board, and stays in its thread', async () => {
  const assistant = await openAssistant(({ last }) =>
    last.role === 'tool'
      ? 'Added for **Friday**.'
      : { calls: [['create_todo', { title: 'Call the dentist', due_date: '2099-01-02' }]] },
  );
  const { page, go, say, press, textOf, shoot } = await openPage(assistant);
  await go('Todos');
  await expect.poll(textOf('Todos')).toContain('No active todos');
  await shoot('empty');
  await say('Remind me to call the dentist on Friday');
  await expect.poll(() => page.locator('.prose strong').innerText()).toBe('Friday');
  expect(rowsOf(assistant)).toMatchObject([{ title: 'Call the dentist', due_date: '2099-01-02' }]);
  await expect.poll(textOf('Todos')).toMatch(/Call the dentist\s+Fri,? 2 Jan 2099/);
  expect(page.url()).not.toContain('code=');

  await page.reload();
  await expect.poll(textOf('Chat')).toMatch(/create_todo[^]*completed/);
  await press('New thread');
  await press('Past threads');
  await page.getByRole('button', { name: /^Remind me to call the dentist on Friday./ }).click();
  await expect.poll(textOf('Chat')).toContain('Added for Friday.');
});

test('without a key, on a dark phone, todos are added, edited and ticked', async () => {
  const assistant = await openAssistant(undefined, { GEMINI_API_KEY: '' });
  const { page, go, press, textOf, shoot } = await openPage(assistant, {
    viewport: { width: 360, height: 740 },
    colorScheme: 'dark',
  });
  await go('Chat');
  await expect.poll(textOf('Chat')).toContain('GEMINI_API_KEY');
  await go('Todos');
  await page.getByLabel('New todo').fill('w'.repeat(200));
  await page.keyboard.press('Enter');
  await press(/^Edit w/);
  await page.getByLabel('Due').fill('2099-07-01 09:00');
  await page.getByLabel('Tags').fill('Home, work');
  await shoot('phone');
  await page.keyboard.press('Enter');
  await expect.poll(textOf('Todos')).toContain('#home #work');
  expect(
    await page.evaluate(() =>
      [document.documentElement, document.querySelector('.view-body')].map((box) => box.scrollWidth),
    ),
  ).toEqual([360, 360]);
  await page.getByLabel(/^Done: /).press('Space');
  await expect
    .poll(() => rowsOf(assistant))
    .toMatchObject([{ status: 'completed', due_date: '2099-07-01T07:00:00.000Z' }]);
  await go('Processes');
  await expect.poll(textOf('Processes')).toContain('Set SUPERVISORD_URL');
});

test('an approval is given by keyboard, and Stop ends a reply', async () => {
  const script = (request) =>
    request.last.content === 'Ramble'
      ? { pieces: ['Well', never()] }
      : calling(['delete_todo', { ids: [1, 2, 3] }])(request);
  const assistant = await openAssistant(script);
  for (const title of ['Milk', 'Eggs', 'Tea']) await assistant.tool('create_todo', { title });
  const { page, say, press, textOf } = await openPage(assistant);
  // Read before any key can arrive, so that a focus that comes late fails every time.
  await page.evaluate(() =>
    new MutationObserver(() => {
      if (document.querySelector('.approval')) window.firstFocus ??= document.activeElement.ariaLabel;
    }).observe(document.body, { childList: true, subtree: true }),
  );
  await say('Clear the list');
  await expect.poll(textOf('Approval')).toMatch(/Delete 3 todos\?[^]*"Tea"/);
  expect(await page.evaluate(() => window.firstFocus)).toBe('Approval');
  await page.keyboard.press('Enter');
  expect(rowsOf(assistant)).toHaveLength(3);
  await page.keyboard.press('Tab');
  await page.keyboard.press('Enter');
  await expect.poll(() => rowsOf(assistant)).toEqual([]);

  await page.getByRole('button', { name: 'Send' }).waitFor();
  await say('Ramble');
  await expect.poll(textOf('Chat')).toContain('Well');
  await press('Stop');
  await assistant.model.requests.at(-1).closed;
  expect(await textOf('Chat')()).toContain('Stopped.');
});

test("a model's HTML stays text, its image is not loaded, and a refused message is kept", async () => {
  const elsewhere = await serveHandlers();
  onTestFinished(elsewhere.close);
  const reply = `<img src="${elsewhere.url}/a.png"> <script>document.title = 'run'</script>\n\n![chart](${elsewhere.url}/b.png) [link](javascript:void(0)) End`;
  const { page, say, textOf } = await openPage(await openAssistant(() => reply, { MAX_INPUT_LENGTH: '10' }));
  await say('Far too long for this');
  await expect.poll(textOf('Chat')).toContain('longer than 10');
  await expect
    .poll(() => page.getByLabel('Message', { exact: true }).inputValue())
    .toBe('Far too long for this');
  await say('Show me');
  await expect.poll(textOf('Chat')).toMatch(/<script>[^]*Image: chart link End/);
  expect([
    await page.locator('.prose :is(img, script, a[href^=javascript])').count(),
    await page.title(),
    elsewhere.requests,
  ]).toEqual([0, expect.stringMatching(/Quarterdeck$/), []]);
});

test('without the link the page asks for the token', async () => {
  const assistant = await openAssistant();
  const { page, textOf } = await openPage(assistant, {}, assistant.url);
  await page.getByLabel('Token').fill(TOKEN);
  await page.keyboard.press('Enter');
  await expect.poll(textOf('Chat')).toContain('What needs doing?');
});

test('agents show their pull requests, and sessions their children', async () => {
  const coder = await startSimulator();
  onTestFinished(coder.close);
  seedDemoFleet(coder);
  const QUARTERDECK_HOME = temporaryFolder();
  onTestFinished(
    () => startBin('orchestrator-mcp', ['local', 'stop', '--force'], { QUARTERDECK_HOME }).exited,
  );
  const assistant = await openAssistant(undefined, {
    QUARTERDECK_HOME,
    CODER_URL: coder.url,
    CODER_SESSION_TOKEN: coder.token,
    AGENT_COMMAND: scriptedAgentCommand().join(' '),
  });
  const child = JSON.stringify({ prompt: 'Hello' });
  expect(
    (
      await assistant.tool(
        'start_agent_session',
        {
          agent_name: 'general',
          prompt: `call orchestrator start_agent_session ${child}`,
          project_dir: temporaryFolder(),
        },
        'orchestrator-mcp',
      )
    ).error,
  ).toBeUndefined();
  const { page, go, textOf, shoot } = await openPage(assistant, { colorScheme: 'dark' });
  await go('Agents');
  await expect.poll(textOf('Agents')).toMatch(/fix-login[^]*Login now returns/);
  expect(await page.getByRole('link', { name: 'Pull request' }).getAttribute('href')).toMatch(/pull\/42$/);
  await shoot('agents');
  await go('Sessions');
  await expect.poll(() => page.locator('.children .duration').innerText()).toMatch(/^\d+ m?s$/);
  await shoot('sessions');
});

test('a question about a process is answered beside its board, and the restart waits for a yes', async () => {
  const daemon = await startSupervisord({
    programs: `${PROGRAMS.replace('<b>smtp</b>', 'smtp.example.com:587')}\n[program:worker]\ncommand=sleep 600\nstartsecs=0`,
  });
  onTestFinished(daemon.stop);
  const steps = [
    { calls: [['diagnose_process', { name: 'mailer' }]] },
    'It exits with **status 3** as it starts, because `smtp.example.com:587` refused the connection.',
    {
      calls: [
        ['create_todo', { title: 'Check the mail server' }],
        ['restart_process', { name: 'mailer' }],
      ],
    },
  ];
  const { page, go, say, textOf, shoot } = await openPage(
    await openAssistant(() => steps.shift(), { ...daemon.env, GEMINI_MODEL: 'scripted model' }),
  );
  await go('Processes');
  await expect.poll(textOf('Processes')).toContain('fatal');
  await page.getByRole('link', { name: 'mailer' }).click();
  await say('Why is the mailer down?');
  await expect
    .poll(textOf('Chat'))
    .toMatch(/diagnose_process[^]*completed[^]*refused the connection\.\s+Send/);
  await say('Remind me to check that server, and restart it');
  await expect.poll(textOf('Approval')).toMatch(/supervisord-mcp[^]*mailer/);
  await page.getByText('Added todo').first().waitFor();
  await shoot('page');
});

test("on a narrow phone the title keeps to one line, and badges leave a todo its row's width", async () => {
  const assistant = await openAssistant();
  await assistant.tool('create_todo', {
    title: 'Renew the passport',
    priority: 'high',
    due_date: '2020-01-01',
  });
  const { page, go, shoot } = await openPage(assistant, { viewport: { width: 320, height: 640 } });
  await go('Todos');
  expect((await page.locator('.rows .todo').boundingBox()).width).toBeGreaterThan(160);
  expect((await page.locator('h1').boundingBox()).height).toBeLessThan(35);
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(320);
  await shoot('narrow');
});

test("one shelf's todos are never shown as another's", async () => {
  const assistant = await openAssistant();
  await assistant.tool('create_todo', { title: 'Milk' });
  const { page, go, textOf } = await openPage(assistant);
  await go('Todos');
  await expect.poll(textOf('Todos')).toContain('Milk');
  await page.route('**/list_todos', (route) => route.abort());
  await page.getByLabel('Show').selectOption('deleted');
  await expect.poll(textOf('Todos')).toContain('does not answer');
  expect(await textOf('Todos')()).not.toContain('Milk');
});

test('a question that is out of sight is pointed to, and an answered one takes no focus', async () => {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const script = (request) => released.then(() => calling(['delete_todo', { ids: [1, 2, 3] }])(request));
  const assistant = await openAssistant(script);
  for (const title of ['Milk', 'Eggs', 'Tea']) await assistant.tool('create_todo', { title });
  const { page, go, say, press, textOf, shoot } = await openPage(assistant, {
    viewport: { width: 360, height: 740 },
  });
  await go('Chat');
  await say('Clear the list');
  await go('Todos');
  release();
  await page.getByRole('link', { name: 'Chat: an approval waits' }).waitFor({ timeout: 10_000 });
  await shoot('waiting');
  await go('Chat: an approval waits');
  await press('Decline');
  await expect.poll(textOf('Chat')).toContain('declined this');
  await press('Past threads');
  await page.keyboard.press('Enter');
  await expect.poll(textOf('Approval')).toContain('declined');
  expect(await page.evaluate(() => document.activeElement.textContent)).toBe('Past threads');
});
