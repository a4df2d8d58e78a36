import path from 'node:path';
import { isAppError, Settings } from '@quarterdeck/base';
import { networkFrom } from '@quarterdeck/http';
import { withCommonSettings } from '@quarterdeck/mcp-core';
import { expect, onTestFinished, test } from 'vitest';
import { findLogin } from '../src/login.js';
import { server } from '../src/server.js';
import { type Findings, hasPassed, reportOf } from './live/report.js';
import { checkCoder } from './live/run.js';
import { LIVE } from './live/settings.js';
import { runIfCutShort } from './live/standby.js';
import { startRecorder } from './recorder.js';

const settingsWith = (flags = {}) =>
  new Settings({ program: server.name, specs: withCommonSettings(server.settings), env: process.env, flags });

// Vitest would put a heading above each line of `console.log`.
const say = (text: string): void => void process.stdout.write(`${text}\n`);

async function check(): Promise<Findings> {
  let settings = settingsWith();
  const project = settings.get(LIVE.project);
  if (!project) refuse('Set CODER_LIVE_PROJECT to a template in which two agents may be created.');
  const { url, token } = findLogin(settings, { add() {} });
  const recording = settings.get(LIVE.recording);
  if (recording) {
    const file = path.resolve(process.env.INIT_CWD ?? '', recording);
    const recorder = await startRecorder({ url, network: networkFrom(settings), file });
    onTestFinished(recorder.close);
    settings = settingsWith({ CODER_URL: recorder.url, CODER_SESSION_TOKEN: token });
  }
  let standDown = (): void => {};
  const onNames = (names: string[]): void => {
    const bin = path.join(import.meta.dirname, '../../../dist/coder-fleet-mcp.mjs');
    const removal = [process.execPath, bin, 'delete_agent', ...names, '--force', '--timeout-seconds', '600'];
    standDown = runIfCutShort(removal, { ...process.env, CODER_URL: url.href, CODER_SESSION_TOKEN: token });
  };
  const findings = await checkCoder({ settings, project, role: settings.get(LIVE.role), say, onNames });
  standDown();
  return findings;
}

function refuse(reason: string): never {
  throw Object.assign(new Error(`Nothing was created. ${reason}`), { stack: '' });
}

// The check keeps its own time. This limit must never cut the clean-up short.
test('our assumptions hold on your deployment', { timeout: 3_600_000 }, async () => {
  const findings = await check().catch((error: unknown) => {
    if (isAppError(error)) refuse(`${error.message} ${error.hint}`);
    throw error;
  });
  say(`\n${reportOf(findings)}\n`);
  expect(hasPassed(findings), 'A check differs or something is left: see the report above').toBe(true);
});
