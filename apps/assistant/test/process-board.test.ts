import fs from 'node:fs';
import { startSupervisord } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { openAssistant } from './assistant.js';
import { openPage, useBrowser } from './browser.js';
import { poll } from './poll.js';
import { isInSight, overflowOf, PHONE, shootAll } from './screens.js';

useBrowser();

const idle = (name, more = '') => `[program:${name}]\ncommand=sleep 600\nstartsecs=0\n${more}\n`;
const MAILER = `[program:mailer]
command=sh -c "echo '<b>smtp</b> refused the connection' >&2; exit 3"
startretries=0\n`;
const FLAPPING = '[program:api]\ncommand=sh -c "sleep 1.5; exit 1"\nstartsecs=0\nautorestart=true\n';
const pool = (name, count, more) =>
  idle(
    name,
    `numprocs=${count}\nprocess_name=%(process_num)03d\nstdout_logfile=NONE\nstderr_logfile=NONE\n${more}`,
  );

async function daemonWith(programs, files?) {
  const daemon = await startSupervisord({ programs, files });
  onTestFinished(daemon.stop);
  return daemon;
}

async function openBoard(env) {
  const assistant = await openAssistant(undefined, env);
  const opened = await openPage(assistant);
  await opened.go('Processes');
  return {
    ...opened,
    assistant,
    tool: (name, args) => assistant.tool(name, args, 'supervisord-mcp'),
    follow: (name) => opened.page.getByRole('main').getByRole('link', { name }).click(),
    rows: () =>
      opened.page
        .locator('.process-row')
        .evaluateAll((all) =>
          all.map(
            (row) =>
              `${row.firstChild.innerText.trim()}: ${row.lastChild.innerText} (${row.lastChild.classList[1]})`,
          ),
        ),
  };
}

test('among 500 processes on two hosts the unhealthy come first, each with the word for its trouble', async () => {
  const [east, west] = await Promise.all([
    daemonWith(idle('web') + idle('cache', 'autorestart=false') + pool('batch', 245, 'autostart=false')),
    daemonWith(
      idle('web') + MAILER + FLAPPING + pool('worker', 6, '') + pool('shard', 244, 'autostart=false'),
    ),
  ]);
  const { page, tool, rows, follow, textOf } = await openBoard({
    SUPERVISORD_HOSTS: `east=${east.url},west=${west.url}`,
  });
  await tool('wait_for_process', { name: 'cache', host: 'east' });
  expect(
    (await tool('signal_process', { name: 'cache', host: 'east', signal: 'KILL' })).error,
  ).toBeUndefined();
  await tool('stop_process', { name: 'web', host: 'east' });
  await poll(async () => (await rows()).slice(0, 3)).toEqual([
    'cache on east: killed (bad)',
    'api on west: flapping (bad)',
    'mailer on west: fatal (bad)',
  ]);
  await poll(rows).toHaveLength(500);
  await poll(textOf('Processes')).toMatch(/All 500\s+Unhealthy 3\s+Running 7\s+Stopped 490/);
  await shootAll(page, 'processes');

  await page.keyboard.press('/');
  await page.keyboard.type('web');
  await poll(rows).toEqual(['web on west: running (good)', 'web on east: stopped (undefined)']);
  await page.getByLabel('Host').selectOption('west');
  await page.reload();
  await poll(rows).toEqual(['web on west: running (good)']);
  await page.keyboard.press('j');
  await page.keyboard.press('Enter');
  await poll(textOf('web')).toMatch(/RUNNING\s+Host\s+west/);

  await page.keyboard.press('u');
  await follow('Timeline');
  await poll(textOf('Processes')).toMatch(/stopped\s+web on east[^]*killed\s+cache on east · SIGKILL/);
  await shootAll(page, 'processes-timeline');
  await follow(/^Unhealthy/);
  await poll(rows).toHaveLength(3);
  await follow('api');
  await poll(textOf('Diagnosis')).toMatch(/A restart will not help\.$/);
  await shootAll(page, 'process-flapping');
}, 120_000);

test('a crash is explained, an action asks first, and its result goes once it is no longer true', async () => {
  const daemon = await daemonWith(MAILER + idle('web'));
  const { assistant, page, press, tool, follow, textOf, rows } = await openBoard(daemon.env);
  await poll(rows).toContain('mailer: fatal (bad)');
  await follow('mailer');
  await poll(textOf('Diagnosis')).toContain('status 3');
  await poll(() => page.locator('.process-log').innerText()).toContain('<b>smtp</b> refused');
  await press('Start');
  await press('Yes, start');
  await poll(() => page.getByRole('alert', { name: 'Result' }).innerText()).toMatch(/mailer[^]*3/);
  await shootAll(page, 'process-crashed');
  await follow('Timeline');
  await poll(textOf('mailer')).toMatch(/gave up[^]*exited\s+status 3/);

  await page.setViewportSize(PHONE);
  await page.goto(`${assistant.url}/#/processes/web`);
  const pid = async () => (await tool('get_process_status', { name: 'web' })).data.process.pid;
  const before = await pid();
  await press('Restart');
  expect(await isInSight(page.getByRole('button', { name: 'Yes, restart' }))).toBe(true);
  await shootAll(page, 'process-confirm');
  await press('Cancel');
  expect(await pid()).toBe(before);
  await page.keyboard.press('Enter');
  await press('Yes, restart');
  await poll(textOf('web')).toMatch(/Restarted[^]*RUNNING/i);
  await poll(async () => (await textOf('web')()).includes(`PID\n${await pid()}`)).toBe(true);
  expect(await pid()).not.toBe(before);
  expect(await textOf('web')()).toMatch(/Restarted/i);
  expect(await page.evaluate(() => document.activeElement.innerText)).toBe('Restart');
  expect(await overflowOf(page)).toBe(0);
  await tool('stop_process', { name: 'web' });
  await poll(textOf('web')).toContain('STOPPED');
  expect(await textOf('web')()).not.toMatch(/Restarted/i);

  const daemonPid = Number(fs.readFileSync(`${daemon.folder}/s.pid`, 'utf8'));
  process.kill(daemonPid, 'SIGSTOP');
  try {
    await page.locator('.stale').getByText('STOPPED', { exact: true }).waitFor();
    expect(await textOf('web')()).toContain('Out of date');
    await shootAll(page, 'process-stale');
  } finally {
    process.kill(daemonPid, 'SIGCONT');
  }
  await poll(() => page.locator('.stale').count()).toBe(0);

  const { token } = await assistant.person('reader', ['supervisord:read']);
  const reader = await openPage(assistant, {}, `${assistant.url}/#/processes/web`);
  await reader.page.getByLabel('Token').fill(token);
  await reader.page.keyboard.press('Enter');
  await poll(reader.textOf('web')).toContain('STOPPED');
  expect(await reader.page.getByRole('button', { name: /start|stop/i }).count()).toBe(0);
});

test('a log follows, stays put when scrolled up, and loads older lines with none lost or repeated', async () => {
  const numbers = (from, to) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
  const lines = (from, to) =>
    numbers(from, to)
      .map((n) => `GET /orders/${n} 200 in 12 ms\n`)
      .join('');
  const daemon = await daemonWith(idle('web', 'stdout_logfile=%(here)s/web.log'), {
    'web.log': lines(1, 500),
  });
  const write = (from, to) => fs.appendFileSync(`${daemon.folder}/web.log`, lines(from, to));
  const { page, press, follow } = await openBoard(daemon.env);
  await follow('web');
  const log = page.getByRole('log', { name: 'Log', exact: true });
  const shown = async () => [...(await log.innerText()).matchAll(/orders\/(\d+)/g)].map(([, n]) => Number(n));
  const pixelsBelow = () =>
    log.evaluate((box) => Math.round(box.scrollHeight - box.scrollTop - box.clientHeight));
  await poll(shown).toEqual(numbers(301, 500));
  write(501, 520);
  await poll(shown).toEqual(numbers(301, 520));
  expect(await pixelsBelow()).toBeLessThan(2);
  await shootAll(page, 'process-log');

  const firstLines = await log.locator('pre').first().elementHandle();
  const place = async () => Math.round((await firstLines.boundingBox()).y);
  await log.evaluate((box) => (box.scrollTop = 300));
  await page.getByRole('button', { name: 'Follow' }).waitFor();
  const scrolledTo = await place();
  write(521, 540);
  await poll(shown).toEqual(numbers(301, 540));
  expect(await place()).toBe(scrolledTo);
  await log.evaluate((box) => (box.scrollTop = 0));
  await poll(shown).toEqual(numbers(101, 540));
  expect(Math.abs((await place()) - scrolledTo - 300)).toBeLessThan(2);
  await log.evaluate((box) => (box.scrollTop = 0));
  await poll(shown).toEqual(numbers(1, 540));

  await press('Follow');
  await poll(pixelsBelow).toBeLessThan(2);
  write(541, 9000);
  await poll(shown).toEqual(numbers(8801, 9000));
});
