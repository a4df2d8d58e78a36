import fs from 'node:fs';
import path from 'node:path';
import { freePort, temporaryFolder } from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { expect, onTestFinished, test } from 'vitest';
import { startCoordinator } from '../../test/coordinator.js';
import { newHome } from '../../test/home.js';

async function checksOf(home, extra = {}) {
  const { checks } = JSON.parse((await home.cli(['doctor', '--json'], extra)).stdout);
  return checks.slice(1).filter(({ name }) => name !== 'sandbox');
}

test('checks a configured coordinator, its blueprints and its runners', async () => {
  const backend = await startCoordinator();
  onTestFinished(backend.close);
  const home = newHome({ AGENT_ORCHESTRATOR_API_URL: backend.url, AGENT_COMMAND: '' });
  expect((await checksOf(home)).map(({ detail }) => detail)).toEqual([
    `${backend.url} is healthy`,
    '3 active blueprints',
    '1 live runner',
  ]);

  backend.runners[0].status = 'stale';
  backend.use(
    http.get('*/agents', () => HttpResponse.json({ detail: 'No capability "x"' }, { status: 422 })),
  );
  expect(await checksOf(home, { AGENT_COMMAND: 'no-such-agent' })).toMatchObject([
    { status: 'ok' },
    { status: 'error', detail: expect.stringContaining('capability') },
    { status: 'warning', repair: expect.stringContaining('Start a runner') },
    { status: 'error', detail: expect.stringContaining('no-such-agent') },
  ]);
});

test('checks the local coordinator without starting or creating anything', async () => {
  const home = newHome({ AGENT_COMMAND: '' });
  expect(await checksOf(home)).toMatchObject([
    { name: 'database', status: 'ok' },
    { name: 'coordinator', status: 'ok' },
    { name: 'blueprints', detail: '2 active blueprints' },
    { name: 'runners', status: 'ok' },
    { name: 'agents', status: 'warning', repair: expect.stringContaining('AGENT_COMMAND') },
  ]);
  expect(fs.existsSync(home.folder)).toBe(false);
});

test.each([
  ['2.37.1 (Apple Git-137.1)', ['warning']],
  ['1.99.0', ['warning']],
  ['2.38.0', []],
  ['3.0.0', []],
])('judges git %s', async (version, statuses) => {
  const PATH = temporaryFolder();
  fs.writeFileSync(path.join(PATH, 'git'), `#!/bin/sh\necho 'git version ${version}'\n`, { mode: 0o755 });
  const checks = await checksOf(newHome({ AGENT_COMMAND: '' }), { PATH });
  expect(checks.filter(({ name }) => name === 'git').map(({ status }) => status)).toEqual(statuses);
});

test('doctor and the log name an agents folder that is set but missing', async () => {
  const home = newHome({ AGENT_ORCHESTRATOR_AGENTS_DIR: '/absent/agnets' });
  const detail = '/absent/agnets does not exist, so the built-in blueprints serve';
  expect(await checksOf(home)).toContainEqual(expect.objectContaining({ status: 'warning', detail }));
  expect(await home.begin(['local', 'run']).logLine(detail)).toMatchObject({
    repair: expect.stringContaining('AGENT_ORCHESTRATOR_AGENTS_DIR'),
  });
});

test('an unreachable database hides no broken blueprint', async () => {
  const home = newHome({
    ORCHESTRATOR_DATABASE_URL: `postgres://me:a-password@127.0.0.1:${await freePort()}/x`,
  });
  home.write('agents/broken/agent.json', '{');
  const checks = await checksOf(home);
  expect(checks.filter(({ status }) => status === 'error')).toMatchObject([
    { name: 'database' },
    { name: 'blueprint broken', detail: expect.stringContaining('agent.json') },
  ]);
  expect(JSON.stringify(checks)).not.toContain('a-password');
});

test('asks a local coordinator that runs, and says if its settings differ', async () => {
  const home = newHome();
  await home.begin(['local', 'run']).logLine('listening');
  expect(await checksOf(home)).toMatchObject([
    { name: 'database', status: 'ok' },
    { status: 'ok', detail: expect.stringContaining(home.pidFile().url) },
    { name: 'blueprints', status: 'ok' },
    { detail: '1 live runner' },
    { name: 'agent default', status: 'ok' },
  ]);
  expect((await checksOf(home, { RUNNER_TAGS: 'gpu' }))[1]).toMatchObject({
    status: 'warning',
    repair: expect.stringContaining('local stop'),
  });
});
