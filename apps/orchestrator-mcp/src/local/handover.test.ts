import fs from 'node:fs';
import path from 'node:path';
import { packageInfo, Settings } from '@quarterdeck/base';
import { withCommonSettings } from '@quarterdeck/mcp-core';
import { cleanEnvironment } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { ORCHESTRATOR_SETTINGS } from '../settings.js';
import { differenceFrom, mayLackSandbox, REVISION, shouldReplace } from './handover.js';
import { environmentFor, fingerprintsOf } from './process-settings.js';

const settingsOn = (env, flags = {}) =>
  new Settings({ program: 'test', specs: withCommonSettings(ORCHESTRATOR_SETTINGS), env, flags });
const runningOn = (settings, version = packageInfo().version) => ({
  pidFile: { pid: 7, key: 'key' },
  state: { version, revision: REVISION, fingerprints: fingerprintsOf(settings, 'key') },
});

test('relative paths mean the same to a process in another folder', () => {
  const env = cleanEnvironment({
    AGENT_ORCHESTRATOR_AGENTS_DIR: 'mine',
    AGENT_COMMAND: 'bin/agent --acp a/b',
  });
  const client = settingsOn({ ...env, QUARTERDECK_HOME: 'home' }, { LOG_LEVEL: 'debug' });
  const handed = environmentFor(client);
  expect(handed).toMatchObject({
    AGENT_ORCHESTRATOR_AGENTS_DIR: path.resolve('mine'),
    AGENT_COMMAND: `"${process.cwd()}"/bin/agent --acp a/b`,
    QUARTERDECK_HOME: path.resolve('home'),
    LOG_LEVEL: 'debug',
  });
  expect(differenceFrom(runningOn(settingsOn(handed)), client)).toBeUndefined();
});

test.each(['gemini --acp a/b', '/bin/agent', '~/agent'])(
  'leaves the command %s as it is',
  (AGENT_COMMAND) => {
    expect(environmentFor(settingsOn(cleanEnvironment({ AGENT_COMMAND })))).toMatchObject({ AGENT_COMMAND });
  },
);

test('another version and a changed key are differences; a default written out is none', () => {
  const env = cleanEnvironment({ AGENT_PASS_ENV: 'OPENAI_API_KEY', OPENAI_API_KEY: 'one' });
  const differenceOf = (changes, version?) =>
    differenceFrom(runningOn(settingsOn(env), version), settingsOn({ ...env, ...changes }))?.detail;
  expect(differenceOf({}, '0.0.1')).toContain(`is version 0.0.1, not ${packageInfo().version}`);
  expect(differenceOf({ OPENAI_API_KEY: 'two' })).toContain('differ in OPENAI_API_KEY.');
  expect(differenceOf({ AGENT_ORCHESTRATOR_IDLE_SECONDS: '300', MCP_READ_ONLY: 'true' })).toBeUndefined();
});

test('a process of an earlier build is a difference, although its version is the same', () => {
  const settings = settingsOn(cleanEnvironment());
  const running = runningOn(settings);
  delete running.state.revision;
  expect(differenceFrom(running, settings)).toEqual({
    detail: expect.stringContaining('before the last upgrade'),
    repair: expect.stringContaining('orchestrator-mcp local stop'),
  });
});

test.each([
  [{ revision: undefined }, true],
  [{ version: '0.0.9', revision: REVISION + 1 }, true],
  [{ revision: undefined, active_runs: 1 }, false],
  [{}, false],
  [{ revision: REVISION + 1 }, false],
  [{ version: '100.0.0', revision: undefined }, false],
])('only an older process without a run is replaced: %j', (state, isReplaced) => {
  const settings = settingsOn(cleanEnvironment());
  const running = runningOn(settings);
  Object.assign(running.state, state);
  expect(shouldReplace(running, settings, false)).toBe(isReplaced);
});

test("a process from before the sandbox would ignore a blueprint's", async () => {
  const settings = settingsOn(cleanEnvironment());
  const current = runningOn(settings);
  const older = { ...current, state: { ...current.state, revision: 3 } };
  expect(await mayLackSandbox(older, settings)).toBe(false);
  const folder = path.join(settings.home, 'agents/boxed');
  fs.mkdirSync(folder, { recursive: true });
  fs.writeFileSync(path.join(folder, 'agent.json'), '{"name": "boxed", "description": "", "sandbox": true}');
  expect([await mayLackSandbox(older, settings), await mayLackSandbox(current, settings)]).toEqual([
    true,
    false,
  ]);
});
