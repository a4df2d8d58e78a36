import { startSimulator } from '@quarterdeck/coder-simulator';
import { expect, onTestFinished, test } from 'vitest';
import { openAssistant } from './assistant.js';
import { openPage, useBrowser } from './browser.js';
import { poll } from './poll.js';
import { isInSight, overflowOf, PHONE, shootAll } from './screens.js';

useBrowser();

const REPORT =
  'The session cookie was set before the redirect and lost its SameSite flag. I moved it into the callback, ' +
  'added a test for both browsers, and updated the notes. The old cookie is still accepted for a week.';
const DIFF = `diff --git a/src/login.ts b/src/login.ts
--- a/src/login.ts
+++ b/src/login.ts
@@ -1,3 +1,3 @@
 export function signIn(user) {
-  setCookie(user);
+  setCookie(user, { sameSite: 'lax' });
 }
`;

async function openBoard(seed) {
  const coder = await startSimulator();
  onTestFinished(coder.close);
  seed(coder);
  const assistant = await openAssistant(undefined, {
    CODER_URL: coder.url,
    CODER_SESSION_TOKEN: coder.token,
  });
  const opened = await openPage(assistant);
  await opened.go('Agents');
  return {
    ...opened,
    coder,
    assistant,
    follow: (name) => opened.page.getByRole('main').getByRole('link', { name }).click(),
    rows: () =>
      opened.page
        .locator('.agent-row')
        .evaluateAll((all) =>
          all.map((row) => `${row.querySelector('a').innerText}: ${row.querySelector('.badge').innerText}`),
        ),
  };
}

test('among 200 agents those that need attention come first, and each says why', async () => {
  const troubled = [
    ['upgrade-node', 'failed', { state: 'failed', minutesAgo: 50 }],
    ['translate-docs', 'failed', { state: 'error', minutesAgo: 20 }],
    ['tune-queries', 'disconnected', { state: 'disconnected' }],
    ['split-billing', 'waits for a person', { state: 'requires_action' }],
    ['rewrite-search', 'stuck', { state: 'busy', minutesAgo: 180 }],
    [
      'retry-webhooks',
      'changes requested',
      { answer: REPORT, changes: { branch: 'retry', diff: DIFF, pullRequest: 42, changesRequested: true } },
    ],
  ];
  const { page, rows, follow, textOf } = await openBoard((coder) => {
    const states = ['busy', 'idle', 'stopped'];
    coder.seedAgents(194, (index) => ({ name: `job-${index}`, state: states[index % 3], unread: false }));
    for (const [name, , seed] of troubled) coder.seedAgent({ name, ...seed });
  });
  const expected = troubled.map(([name, why]) => `${name}: ${why}`);
  await poll(rows).toHaveLength(200);
  expect((await rows()).slice(0, 6)).toEqual(expected);
  expect(await textOf('Agents')()).toMatch(/All 200\s+Need attention 6\s+Working 65\s+Idle 65\s+Stopped 64/);
  await shootAll(page, 'agents');

  await page.setViewportSize(PHONE);
  await follow(/^Need attention/);
  await page.reload();
  await poll(rows).toEqual(expected);
  await page.getByRole('searchbox').fill('samesite');
  await poll(rows).toEqual(expected.slice(5));
  const report = page.getByText(REPORT);
  expect(
    await report.evaluate(
      (box) => box.scrollHeight <= box.clientHeight && box.scrollWidth <= box.clientWidth,
    ),
  ).toBe(true);
  expect(await page.getByRole('link', { name: 'Pull request' }).getAttribute('href')).toMatch(/pull\/42$/);
  expect(await overflowOf(page)).toBe(0);

  await page.getByRole('searchbox').fill('');
  await follow('upgrade-node');
  await poll(textOf('upgrade-node')).toContain('terraform apply: exit status 1');
  await follow('Build');
  await page.getByLabel('Log', { exact: true }).waitFor();
  await shootAll(page, 'agent-failed');
});

test('an agent is read, answered, interrupted, stopped, started, restarted and deleted', async () => {
  const long = `${REPORT}\n`.repeat(200) + 'The very end.';
  const { assistant, coder, page, press, follow, textOf, rows } = await openBoard((simulator) => {
    simulator.seedAgent({
      name: 'fix-login',
      prompt: 'Fix the login',
      answer: REPORT,
      costMicros: 1_250_000,
      changes: { branch: 'fix-login', diff: DIFF, pullRequest: 7 },
    });
    simulator.seedAgent({ name: 'talker', answer: long });
  });
  const view = textOf('fix-login');
  const outcome = () => page.getByRole('status', { name: 'Outcome' }).innerText();
  const status = async () =>
    (await assistant.tool('get_agent_details', { agent_name: 'fix-login' }, 'coder-fleet-mcp')).data.agent
      .status;
  await follow('talker');
  await press('Read on');
  await poll(textOf('talker')).toContain('The very end.');
  await page.keyboard.press('u');

  await follow('fix-login');
  await poll(view).toMatch(/Cost\s+\$1\.25[^]*for a week[^]*Fix the login/);
  await shootAll(page, 'agent');
  await follow('Changes');
  await poll(textOf('src/login.ts')).toContain("sameSite: 'lax'");
  await shootAll(page, 'agent-changes');
  await follow('Conversation');

  const message = page.getByLabel('Message to fix-login');
  coder.inject({ kind: 'status', status: 400, message: 'Not now.', method: 'POST', path: '/messages' });
  await message.fill('Also:\n  - log out');
  await message.press('Enter');
  await poll(() => page.getByRole('alert').innerText()).toContain('Not now.');
  expect(await message.inputValue()).toBe('Also:\n  - log out');
  coder.settings.onTurn = () => ({ hold: true });
  await message.press('Enter');
  await poll(() => page.locator('.agent-message[data-type=input]').first().innerText()).toContain(
    'Also:\n  - log out',
  );
  await poll(() => message.inputValue()).toBe('');

  await press('Interrupt');
  await press('Yes, interrupt');
  await poll(status).toBe('idle');
  await press('Stop');
  await press('Yes, stop');
  await poll(status).toBe('stopped');
  await press('Start');
  await press('Restart');
  await press('Yes, restart');
  await poll(outcome).toMatch(/Restarted/);

  await page.setViewportSize(PHONE);
  await press('Delete');
  await poll(() => page.getByRole('dialog').innerText()).toMatch(/Delete "fix-login"\.[^]*cannot be undone/);
  expect(await isInSight(page.getByRole('button', { name: 'Yes, delete' }))).toBe(true);
  await shootAll(page, 'agent-delete');
  expect(await status()).toBe('idle');
  await press('Yes, delete');
  await poll(rows).toEqual([expect.stringMatching(/^talker/)]);
});

test('an agent in plan mode shows its question or plan, and a plan is carried out', async () => {
  const { page, go, press, follow, textOf, assistant } = await openBoard((coder) => {
    coder.seedAgent({ name: 'asking', question: { question: 'Move when?', options: ['Now', 'Later'] } });
    coder.seedAgent({ name: 'planning', plan: 'First the schema.' });
  });
  await go('Inbox');
  await poll(textOf('Inbox')).toContain('Move when?');
  await follow('asking');
  await poll(textOf('Request')).toMatch(/It has a question\s+Move when\?\s+Now\s+Later/);
  await poll(textOf('asking')).toContain('call ask_user_question');
  expect(await textOf('asking')()).not.toMatch(/wait_for_agents|"questions"/);
  await shootAll(page, 'agent-question');

  await go('Agents');
  await follow('planning');
  await poll(textOf('Request')).toContain('First the schema.');
  await press('Carry out the plan');
  const details = async () =>
    (await assistant.tool('get_agent_details', { agent_name: 'planning' }, 'coder-fleet-mcp')).data.agent;
  await poll(details).toMatchObject({ status: 'idle', status_reason: null });
});
