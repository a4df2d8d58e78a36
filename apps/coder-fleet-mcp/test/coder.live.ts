import { randomBytes } from 'node:crypto';
import path from 'node:path';
import { LOCAL_USER } from '@quarterdeck/auth';
import { createContext, setting, Settings } from '@quarterdeck/base';
import { networkFrom } from '@quarterdeck/http';
import { Runtime, withCommonSettings } from '@quarterdeck/mcp-core';
import { expect, onTestFinished, test } from 'vitest';
import { findLogin } from '../src/login.js';
import { server } from '../src/server.js';
import { startRecorder } from './recorder.js';
import { lifeOfAnAgent } from './scenario.js';

const LIVE = {
  project: setting.text({ name: 'CODER_LIVE_PROJECT', description: 'The template to use.' }),
  role: setting.text({ name: 'CODER_LIVE_ROLE', description: 'Its preset, if not the default.' }),
  recording: setting.text({ name: 'CODER_LIVE_RECORDING', description: "A file for Coder's answers." }),
};

const settingsWith = (flags = {}) =>
  new Settings({ program: server.name, specs: withCommonSettings(server.settings), env: process.env, flags });

test('the scenario passes on your deployment', { timeout: 3_600_000 }, async () => {
  const settings = settingsWith();
  const project = settings.get(LIVE.project);
  expect(project, 'Set CODER_LIVE_PROJECT to a template in which two agents may be created').toBeDefined();
  const { url, token } = findLogin(settings, { add() {} });
  const recording = settings.get(LIVE.recording);
  const file = recording && path.resolve(process.env.INIT_CWD ?? '', recording);
  const recorder = file ? await startRecorder({ url, network: networkFrom(settings), file }) : undefined;
  const runtime = new Runtime(
    server,
    createContext(
      settingsWith({ CODER_URL: recorder?.url ?? url.href, CODER_SESSION_TOKEN: token }),
      process.stderr,
    ),
  );
  const call = async (tool, args) => (await runtime.call(tool, args, { principal: LOCAL_USER })).envelope;
  const name = `quarterdeck-test-${randomBytes(3).toString('hex')}`;
  onTestFinished(async () => {
    // After a failure halfway, the agents would cost money until someone noticed.
    await call('delete_agent', { agent_names: [name, `${name}-2`], timeout_seconds: 600 });
    await runtime.close();
    await recorder?.close();
  }, 700_000);
  await lifeOfAnAgent(call, { name, project, role: settings.get(LIVE.role), patienceSeconds: 600 });
});
