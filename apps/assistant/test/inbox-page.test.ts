import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { newRepository, runBin, startSupervisord, temporaryFolder } from '@quarterdeck/testing';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { clientOf } from './assistant.js';
import { openPage, useBrowser } from './browser.js';
import { startService } from './built-service.js';
import { poll } from './poll.js';

const PHONE = { viewport: { width: 320, height: 560 }, hasTouch: true, isMobile: true };

const mended = `${temporaryFolder()}/mended`;
let daemon;
let service;

useBrowser();
beforeAll(async () => {
  daemon = await startSupervisord({
    programs: `[program:mailer]\ncommand=sh -c "test -e ${mended} && exec sleep 600; exit 3"\nstartretries=0`,
  });
  service = await startService(daemon.env);
});
afterAll(() => Promise.all([service?.stop(), daemon?.stop()]));

const git = (cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
    cwd,
    encoding: 'utf8',
  }).trim();

async function startWork(title, prompt, more = {}) {
  const repository = newRepository();
  const id = await service.startSession(title, prompt, { project_dir: repository, worktree: true, ...more });
  return { id, repository };
}

async function eventsOf(session_id, role) {
  const { data } = await service.orchestrator('get_agent_session_events', { session_id });
  return data.events.filter((event) => event.role === role).map(({ text }) => text);
}

async function open(place = 'inbox', options = {}) {
  const opened = await openPage(service, options);
  const { page } = opened;
  await page.getByRole('main').waitFor();
  await page.evaluate((hash) => location.assign(hash), `#/${place}`);
  const dialog = page.getByRole('dialog');
  return {
    ...opened,
    dialog,
    row: (text) => page.getByRole('main').getByRole('listitem').filter({ hasText: text }),
    shown: () => page.getByRole('main').innerText(),
    outcome: () => page.getByRole('status', { name: 'Outcome' }).innerText(),
    agree: (name) => dialog.getByRole('button', { name, exact: true }).click(),
    focused: () => page.evaluate(() => document.activeElement.tagName),
  };
}

test('a permission is shown whole and allowed by keyboard, and a question is answered', async () => {
  const command = `echo ${'long '.repeat(100)}\ngit push origin last-word`;
  const permission = await startWork(
    'Push it',
    `ask ${JSON.stringify({ kind: 'execute', title: 'push', rawInput: { command } })}`,
  );
  const form = {
    message: 'Which colour?',
    requestedSchema: { type: 'object', properties: { colour: { type: 'string' } } },
  };
  const question = await startWork('Paint it', `question ${JSON.stringify(form)}`);
  const { page, row, focused } = await open();
  await poll(() => row('Push it').locator('pre').innerText()).toContain(command);
  await poll(() => page.title()).toMatch(/^\(\d+\) Inbox/);

  await row('Push it').focus();
  for (const key of ['Tab', 'Tab', 'Enter']) await page.keyboard.press(key);
  await poll(() => eventsOf(permission.id, 'assistant')).toEqual(['allow_once']);
  await row('Push it').waitFor({ state: 'detached' });
  expect(await focused()).toBe('LI');

  await row('Paint it').getByLabel('Answer').fill('Teal');
  await page.reload();
  await row('Paint it').getByRole('button', { name: 'Answer' }).click();
  await poll(() => eventsOf(question.id, 'assistant')).toEqual([expect.stringContaining('Teal')]);
});

test('a request that is cut cannot be allowed until all of it is in, and requests are denied and declined', async () => {
  const command = 'echo \x1b]0; rm last-word;\x07';
  const ask = `ask ${JSON.stringify({ kind: 'execute', title: 'rm', rawInput: { command } })}`;
  const form = {
    message: 'Which?',
    requestedSchema: { type: 'object', properties: { a: { type: 'string' } } },
  };
  const [permission, question] = await Promise.all([
    startWork('Remove it', ask),
    startWork('Pick one', `question ${JSON.stringify(form)}`),
  ]);
  const { page, row } = await open();
  const button = (title, name) => row(title).getByRole('button', { name });
  // The real answer, but cut as it is when many long requests wait in one tree.
  await page.route('**/get_agent_session_status', async (route) => {
    const json = await (await route.fetch()).json();
    for (const request of json.data?.requests ?? [])
      Object.assign(request, { summary: '…', summary_is_cut: true });
    await route.fulfill({ json });
  });
  onTestFinished(() => page.unrouteAll({ behavior: 'ignoreErrors' }));
  await page.route('**/answer_agent_request', (route) => route.abort());
  await page.reload();
  await button('Remove it', 'Try again').waitFor();
  expect(await button('Remove it', 'Allow').isDisabled()).toBe(true);
  await page.unroute('**/answer_agent_request');
  await button('Remove it', 'Try again').click();
  await poll(() => row('Remove it').locator('pre').innerText()).toBe(
    'Run: echo \\u001b]0; rm last-word;\\u0007',
  );
  expect(await button('Remove it', 'Allow').isDisabled()).toBe(false);

  await button('Remove it', 'Deny').click();
  await poll(() => eventsOf(permission.id, 'assistant')).toEqual(['reject_once']);
  await button('Pick one', 'Decline').click();
  await poll(() => eventsOf(question.id, 'assistant')).toEqual([expect.stringContaining('decline')]);
});

test('work that moved on under the question is not merged, and a blocked merge offers what helps', async () => {
  const { id, repository } = await startWork('In the way', 'write mine.txt mine');
  const tip = git(repository, 'rev-parse', 'HEAD');
  const resume = (prompt) => service.orchestrator('resume_agent_session', { session_id: id, prompt });
  const { page, press, agree, shown, outcome } = await open(`sessions/${id}/changes`);
  const blocked = () => page.getByRole('group', { name: 'Merge outcome' }).innerText();
  await press('Merge');
  await resume('write unseen.txt unseen');
  await poll(shown).toContain('unseen.txt');
  await agree('Merge');
  await poll(outcome).toContain('has had another turn meanwhile, so nothing was done');

  fs.writeFileSync(`${repository}/mine.txt`, 'untracked');
  await press('Merge');
  await agree('Merge');
  await poll(blocked).toMatch(/would overwrite[^]*mine.txt[^]*Merge again\s+Close$/);

  await resume(
    'sh git add .; git -c user.name=T -c user.email=t@example.com commit -m Mine; git bisect start; echo x > bisected.txt',
  );
  await poll(shown).toContain('bisected.txt');
  await press('Merge');
  await agree('Merge');
  await press('Have the agent fix it');
  await poll(async () => (await eventsOf(id, 'user')).at(-1)).toContain('bisection is unfinished');
  expect(git(repository, 'rev-parse', 'HEAD')).toBe(tip);
});

test('two comments go back as one resume, and the mended work is merged', async () => {
  const prompt = `sh printf 'one\\ntwo\\n' > 'my notes.txt'; echo b > app/a.txt\nlater write mended.txt yes`;
  const { id, repository } = await startWork('Write notes', prompt, { check: 'echo all green' });
  const { page, row, press, agree, shown, outcome, shoot } = await open();
  await row('Write notes').getByRole('link', { name: 'Review' }).click();
  await press('Comment on removed line 1 of app/a.txt');
  await page.keyboard.type('Keep this.');
  await page.getByRole('button', { name: 'Comment on line 1 of my notes.txt' }).focus();
  for (const key of ['ArrowDown', 'Enter']) await page.keyboard.press(key);
  await page.keyboard.type('Say <b>three</b>.');

  await page.reload();
  expect(await page.getByLabel('Your comment on my notes.txt, line 2').inputValue()).toBe(
    'Say <b>three</b>.',
  );
  await shoot('review');
  await press('Send 2 comments');
  await agree('Send to the agent');
  await page.getByRole('region', { name: 'mended.txt' }).waitFor();
  expect((await eventsOf(id, 'user')).slice(1)).toEqual([
    expect.stringContaining(
      'app/a.txt, removed line 1:\n> a\nKeep this.\n\nmy notes.txt, line 2:\n> two\nSay <b>three</b>.',
    ),
  ]);
  expect(await page.getByLabel(/^Your comment/).count()).toBe(0);

  await press('Merge');
  await agree('Merge');
  await poll(outcome).toMatch(/Merged into \w+\. The check passed/);
  expect(fs.readFileSync(`${repository}/mended.txt`, 'utf8')).toBe('yes');
  await poll(shown).toMatch(/Write notes\s+merged/);
  await page.goBack();
  await row('Write notes').waitFor({ state: 'detached' });
  expect(page.url()).toMatch(/#\/inbox$/);
});

test('a slow merge is followed through a reload to its failed check, and a conflict goes to the agent', async () => {
  const gate = `${temporaryFolder()}/gate`;
  const check = `test ! -e clash || { until test -e ${gate}; do sleep 0.05; done; echo it clashes; exit 1; }`;
  const { id, repository } = await startWork('Slow one', 'write app/a.txt mine', { check });
  const commit = (file) => {
    fs.writeFileSync(`${repository}/${file}`, 'theirs');
    git(repository, 'add', '.');
    git(repository, 'commit', '-m', file);
    return git(repository, 'rev-parse', 'HEAD');
  };
  const tip = commit('clash');
  const { page, row, press, agree, shoot } = await open();
  const text = () => row('Slow one').innerText();
  const merge = async () => {
    await row('Slow one').getByRole('button', { name: 'Merge', exact: true }).click();
    await agree('Merge');
  };
  await merge();
  await poll(text).toContain('The check runs on the merged result');
  await page.reload();
  await poll(text).toContain('Merging…');
  fs.writeFileSync(gate, '');
  await poll(text).toMatch(/Not merged\. The check[^]*\nit clashes[^]*Have the agent fix it/);
  expect(git(repository, 'rev-parse', 'HEAD')).toBe(tip);
  await shoot('not-merged');

  commit('app/a.txt');
  await merge();
  await poll(text).toMatch(
    /Not merged\. It conflicts[^]*app\/a.txt"\. Nothing was changed\.\s+Have the agent/,
  );
  await press('Have the agent resolve it');
  await poll(async () => (await eventsOf(id, 'user')).join()).toContain('resolve any conflicts');
});

test('on a phone, odd files are readable, and work is published and discarded', async () => {
  const prompt = `sh git mv app/a.txt 'app/new name.txt'; printf '\\0' > logo.png; echo quoted > 'say "é".txt'; seq -f %0100g 500 > tall.txt; echo last > z.txt`;
  const { id, repository } = await startWork('Odd files', prompt);
  const remote = temporaryFolder();
  git(remote, 'init', '--bare', '--initial-branch=main');
  git(repository, 'remote', 'add', 'origin', remote);
  const { page, press, agree, dialog, shown, outcome, focused } = await open(`sessions/${id}/changes`, PHONE);
  await poll(shown).toMatch(
    /app\/a.txt → app\/new name.txt[^]*logo.png[^]*A binary[^]*quoted[^]*tall.txt\s+added\s+\+500\s+z.txt[^]*last/,
  );
  await press(/tall.txt added/);
  await press('Show more of this file');
  await poll(shown).toContain('0500\n');
  await page.getByRole('button', { name: 'Comment on line 1 of z.txt' }).tap();
  await page.getByLabel('Your comment on z.txt, line 1').waitFor();
  expect(await page.locator('.view-body').evaluate((body) => body.scrollWidth)).toBe(320);

  await press('Publish');
  await agree('Publish');
  await poll(outcome).toContain('Pushed');
  expect(git(remote, 'show', `quarterdeck/${id}:z.txt`)).toBe('last');

  await press('Discard');
  const { x, y, width, height } = await dialog.boundingBox();
  expect([x >= 0, y >= 0, x + width <= 320, y + height <= 560]).toEqual([true, true, true, true]);
  await agree('Discard');
  await poll(shown).toContain('Its work was discarded');
  expect(git(repository, 'show', `${/refs\/\S+/.exec(await outcome())[0]}:z.txt`)).toBe('last');
  expect(git(repository, 'worktree', 'list')).not.toContain(id);
  expect(await focused()).not.toBe('BODY');
});

test('a failed session shows its task, children and whole error, and is retried or dismissed', async () => {
  const error = `${'Noise. '.repeat(100)}The true cause.`;
  const prompt = `call orchestrator start_agent_session {"title":"The helper","prompt":"Hello"}\n${'More detail. '.repeat(200)}\nfail ${error}`;
  const more = { project_dir: temporaryFolder(), agent_name: 'general', reference: 'todo:5' };
  const id = await service.startSession('Doomed', prompt, more);
  await service.startSession('Hopeless', 'fail', more);
  const { page, row, agree, textOf, shown } = await open();
  await row('Hopeless').getByRole('button', { name: 'Dismiss' }).click();
  await agree('Dismiss');
  await row('Hopeless').waitFor({ state: 'detached' });

  for (const key of ['g', 's']) await page.keyboard.press(key);
  await poll(() => row('The helper').getAttribute('class')).toContain('depth-1');
  await page.keyboard.press('/');
  await page.keyboard.type('doomed');
  await row('Hopeless').waitFor({ state: 'detached' });
  await row('Doomed').waitFor();
  for (const key of ['Escape', 'j', 'Enter']) await page.keyboard.press(key);
  await poll(textOf('Failure')).toContain(error);
  await poll(shown).toMatch(/Task\s+call orchestrator[^]*Sessions that it started\s+The helper/);
  expect(await page.getByRole('link', { name: 'todo:5' }).first().getAttribute('href')).toBe('#/todos?id=5');
  const isCut = () => page.locator('.about .as-typed').evaluate((box) => box.scrollHeight > box.clientHeight);
  expect(await isCut()).toBe(true);
  await page.getByRole('button', { name: 'Show all' }).click();
  expect(await isCut()).toBe(false);
  const task = page.locator('.step-prompt');
  await task.getByRole('button', { name: 'Show the rest' }).click();
  await poll(() => task.innerText()).toContain(error);
  await page.getByRole('button', { name: 'Retry' }).click();
  await poll(shown).toMatch(/^Doomed\s+finished/);
  expect(await eventsOf(id, 'user')).toHaveLength(2);
});

test('a child is shown under a parent that is past the first page', async () => {
  const prompt = 'call orchestrator start_agent_session {"title":"Late child","prompt":"Hello"}';
  await service.startSession('Old parent', prompt, { project_dir: temporaryFolder(), agent_name: 'general' });
  const { page, row } = await open();
  // The real answer, but of one row, which spares starting a hundred sessions.
  await page.route('**/list_agent_sessions', async (route) => {
    const json = await (await route.fetch({ postData: { limit: 1 } })).json();
    await route.fulfill({ json: { ...json, data: { ...json.data, next_offset: 100 } } });
  });
  onTestFinished(() => page.unrouteAll({ behavior: 'ignoreErrors' }));
  await page.evaluate(() => location.assign('#/sessions'));
  await poll(() => row('').locator('.row-link').allInnerTexts()).toEqual(['Old parent', 'Late child']);
});

test('a live transcript keeps its place while older and newer steps load, and its session is stopped', async () => {
  const gate = `${temporaryFolder()}/gate`;
  const call = (n) =>
    `update ${JSON.stringify({ sessionUpdate: 'tool_call', toolCallId: `c${n}`, title: `Step ${n}.`, status: 'completed' })}`;
  const script = [
    ...Array.from({ length: 70 }, (_, n) => call(n)),
    `wait ${gate}`,
    call('last'),
    'sleep 600',
  ];
  const session_id = await service.startSession('Long run', script.join('\n'), {
    project_dir: temporaryFolder(),
    mode: 'async_poll',
  });
  const count = async () =>
    (await service.orchestrator('get_agent_session_events', { session_id })).data.total_count;
  await poll(count).toBeGreaterThan(141);
  const { page, press, agree, shown } = await open(`sessions/${session_id}`);
  const log = page.getByRole('log', { name: 'Transcript' });
  const step = (name) => log.locator('summary', { hasText: `Step ${name}.` });
  const placeOf = async (name) =>
    Math.round((await step(name).boundingBox()).y - (await log.boundingBox()).y);
  await step(69).waitFor();
  expect(await step(0).count()).toBe(0);
  await log.evaluate((box) =>
    new Promise((resolve) => ((box.onscrollend = resolve), (box.scrollTop = 0))).then(() => 0),
  );
  const place = await placeOf(25);
  await press('Show earlier steps');
  await step(0).waitFor({ state: 'attached' });
  fs.writeFileSync(gate, '');
  await step('last').waitFor({ state: 'attached' });
  expect(Math.abs((await placeOf(25)) - place)).toBeLessThan(3);

  await press('Stop');
  await agree('Stop');
  await poll(shown).toMatch(/^Long run\s+stopped/);
});

test("a process's row and view lead to the work that a rule has started on it", async () => {
  const file = `${service.home}/rules.jsonc`;
  const work = {
    title: 'Mend it',
    prompt: 'write fix.txt yes',
    project_dir: newRepository(),
    worktree: true,
  };
  const rule = {
    name: 'mend',
    when: { kind: 'process_down' },
    call: { tool: 'start_agent_session', arguments: work },
  };
  fs.writeFileSync(file, JSON.stringify({ rules: [rule] }));
  onTestFinished(() => fs.rmSync(file));
  const { page, row, shown } = await open();
  await poll(() => row('mailer').innerText()).toMatch(/Rule mend started Mend it\s+to review/);
  await row('mailer').getByRole('link', { name: 'Diagnose' }).click();
  await poll(shown).toContain('No output of this run is on record.\n');
  await page.getByRole('link', { name: 'Mend it' }).click();
  await page.getByRole('region', { name: 'fix.txt' }).waitFor();
});

test('an overdue todo goes to an agent from its row', async () => {
  const { data } = await service.tool('create_todo', {
    title: 'write late.txt `get_logs`',
    due_date: '2020-01-01',
  });
  onTestFinished(() => service.tool('delete_todo', { id: data.todo.id }));
  const { page, row, press, outcome } = await open();
  await press('To agent');
  await page.getByLabel('Repository folder').fill(newRepository());
  await press('Send to the agent');
  await poll(outcome).toMatch(/^Sent “write late.txt `get_logs`” to an agent\.\s+Watch$/);
  await row('overdue')
    .getByRole('link', { name: /to review$/ })
    .waitFor();
  expect(await page.getByRole('button', { name: 'To agent' }).count()).toBe(0);
});

test('overdue todos bury nothing, a double click completes one, and a process is started', async () => {
  const todos = Array.from({ length: 50 }, (_, n) => ({ title: `Chore ${n}.`, due_date: '2020-01-01' }));
  for (let round = 0; round < 2; round++) await service.tool('create_todos', { todos });
  const completed = async () => (await service.tool('list_todos', { status: 'completed' })).data.total_count;
  await poll(async () => {
    const { items, total_count } = await service.json('/api/inbox?per_kind=2&fresh=true');
    return [items.filter(({ kind }) => kind === 'todo_overdue').length, total_count > 100];
  }).toEqual([2, true]);
  const { page, row, press, shown, outcome, shoot } = await open();
  await poll(shown).toContain('95 more in todos');
  await shoot('inbox');

  const done = row('Chore').first().getByRole('button', { name: 'Done' });
  await done.scrollIntoViewIfNeeded();
  const { x, y } = await done.boundingBox();
  // The page's clock stands still, so that the second click is a quick one however slow this machine is.
  await page.clock.install();
  await page.clock.pauseAt(Date.now() + 1000);
  await page.mouse.click(x + 5, y + 5);
  await poll(() => page.clock.runFor(1).then(shown)).toContain('94 more in todos');
  await page.mouse.click(x + 5, y + 5);
  await page.clock.resume();
  expect(await completed()).toBe(1);
  await press('Undo');
  await poll(outcome).toMatch(/^Undid/);
  expect(await completed()).toBe(0);
  await row('Chore').first().getByRole('button', { name: 'Tomorrow' }).click();
  await poll(
    async () => (await service.tool('list_todos', { due_date_filter: 'overdue' })).data.total_count,
  ).toBe(99);

  fs.writeFileSync(mended, '');
  await row('mailer').getByRole('button', { name: 'Start', exact: true }).click();
  await poll(outcome).toMatch(/started and is RUNNING \(pid \d+\)\.$/);
  await row('mailer').waitFor({ state: 'detached' });
});

test('what a frozen server said looks stale, and is current again once it answers', async () => {
  await service.startSession('Frozen', 'fail', { project_dir: temporaryFolder() });
  const { page, row, go, shown, shoot } = await open('sessions');
  await row('Frozen').waitFor();
  const pid = service.pidOf('orchestrator-mcp');
  process.kill(pid, 'SIGSTOP');
  onTestFinished(() => void process.kill(pid, 'SIGCONT'));
  await poll(shown).toMatch(/Out of date: read \d+ s ago\. orchestrator-mcp has not answered/);
  expect(await page.locator('.stale').innerText()).toContain('Frozen');

  await go('Inbox');
  await poll(shown).toContain('The sessions cannot be read');
  expect([await row('Frozen').getAttribute('class'), await page.title()]).toEqual([
    'stale',
    expect.stringContaining('?)'),
  ]);
  await poll(() => row('Frozen').evaluate((item) => getComputedStyle(item).opacity)).toBe('0.55');
  await shoot('stale');
  await Promise.all([
    page.waitForRequest(/fresh=true/),
    page.getByRole('button', { name: 'Try again' }).click(),
  ]);
  process.kill(pid, 'SIGCONT');
  await poll(() => page.locator('.stale, .stale-notice').count()).toBe(0);

  await page.context().setOffline(true);
  await poll(shown).toMatch(/Out of date[^]*The assistant does not answer/);
});

test('a server that is slow, but on its usual pace, does not look stale', async () => {
  const { page, row } = await open('sessions');
  await row('').first().waitFor();
  const pending = { status: 'error', message: 'Slow.', is_pending: true, is_on_pace: true };
  const counts = [];
  await page.route('**/list_agent_sessions', async (route) => {
    if (counts.length === 20) return route.fallback();
    counts.push(await page.locator('.stale, .stale-notice').count());
    return route.fulfill({ json: pending });
  });
  await poll(() => counts).toEqual(Array(20).fill(0));
});

test('a hidden tab reads only the inbox and waiting approvals, and counts in its title', async () => {
  const { page, row } = await open('sessions');
  await row('').first().waitFor();
  await poll(() => page.title()).toMatch(/^\(\d+\) Sessions/);
  await page.evaluate(() => Object.defineProperty(document, 'visibilityState', { value: 'hidden' }));
  await page.waitForRequest(/api\/inbox/);
  const paths = new Set();
  page.on('request', (request) => paths.add(new URL(request.url()).pathname));
  await service.tool('create_todo', { title: 'One more', due_date: '2020-01-01' });
  let total_count;
  await poll(async () => {
    const inbox = await service.json('/api/inbox?fresh=true&limit=500');
    ({ total_count } = inbox);
    return JSON.stringify(inbox.items);
  }).toContain('One more');
  await page.waitForRequest(/api\/inbox/);
  await poll(() => page.title()).toContain(`(${total_count})`);
  await poll(() => [...paths].sort()).toEqual(['/api/inbox', '/threads']);
});

test('a reader sees the inbox without its buttons, and no rules', async () => {
  const { stdout } = await runBin('quarterdeck', ['token', 'create', 'wall', '--scope', 'read', '--json'], {
    QUARTERDECK_HOME: service.home,
  });
  const writer = await runBin(
    'quarterdeck',
    ['token', 'create', 'hand', '--scope', 'write', '--owner', 'wall', '--json'],
    { QUARTERDECK_HOME: service.home },
  );
  await clientOf(service.url, JSON.parse(writer.stdout).token).tool('create_todo', {
    title: 'Look only',
    due_date: '2020-01-01',
  });
  const { page, press, textOf } = await openPage(service, {}, service.url);
  await page.getByLabel('Token').fill(JSON.parse(stdout).token);
  await press('Sign in');
  await poll(textOf('Inbox')).toContain('Look only');
  expect([
    await page.getByRole('main').getByRole('button').count(),
    await page.getByRole('link', { name: 'Rules' }).count(),
  ]).toEqual([0, 0]);
});

test("the rules view names a file's problem, and leads from a firing to its session", async () => {
  const file = `${service.home}/rules.jsonc`;
  fs.writeFileSync(file, '{ "rules": [');
  onTestFinished(() => fs.rmSync(file));
  const { page, row, shown } = await open();
  await page.getByRole('link', { name: 'See why' }).click();
  await poll(shown).toContain('No rule is in force');
  const { data } = await service.tool('create_todo', { title: 'Late', due_date: '2020-01-01' });
  const rule = {
    name: 'catch-up',
    when: { kind: 'todo_overdue', subject: String(data.todo.id) },
    call: {
      tool: 'start_agent_session',
      arguments: { title: 'Catching up', prompt: 'Hello', project_dir: temporaryFolder() },
    },
  };
  fs.writeFileSync(file, JSON.stringify({ rules: [rule] }));
  await row('catch-up').getByRole('link', { name: 'Open its session' }).click();
  await poll(shown).toMatch(/^Catching up[^]*rule:catch-up/);
});

test('an outdated link says so', async () => {
  const { page } = await openPage(service, {}, `${service.url}/#code=of-an-earlier-start`);
  await poll(() => page.getByRole('alert').innerText()).toContain('This link is outdated');
});
