import fs from 'node:fs';
import path from 'node:path';
import { connectTo } from '@quarterdeck/contract-suite';
import { expect, test } from 'vitest';
import { newHome, startHeld } from '../../test/home.js';
// Loaded here, since transforming it on a busy machine would use up the first test's wait for the start.
import './background.js';
import { sendCommand } from './control.js';

async function inThisProcess(settings = {}) {
  const home = newHome(settings);
  const process = home.begin(['local', 'run']);
  await process.logLine('listening');
  return { home, process };
}

test("its address takes the home folder's token, and a second process yields", async () => {
  const { home, process } = await inThisProcess();
  const pidFile = home.pidFile();
  const token = fs.readFileSync(path.join(home.folder, 'token'), 'utf8').trim();
  const statusWith = async (headers) => (await fetch(`${pidFile.url}/sessions`, { headers })).status;
  expect([await statusWith({}), await statusWith({ authorization: `Bearer ${token}` })]).toEqual([401, 200]);
  expect(await sendCommand({ ...pidFile, key: 'wrong' }, 'force-stop')).toBeUndefined();

  expect(await home.cli(['local', 'run'])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('another process'),
  });
  expect(home.pidFile()).toEqual(pidFile);
  expect(await process.stop()).toBe(0);
  expect(home.pidFile()).toBeUndefined();
});

test('it replaces a deleted pid file, and ends when its home folder is deleted', async () => {
  const { home, process } = await inThisProcess();
  const pidFile = home.pidFile();
  fs.rmSync(home.files.pidFile);
  await expect.poll(home.pidFile).toEqual(pidFile);
  fs.rmSync(home.folder, { recursive: true });
  expect(await process.status).toBe(0);
});

test("an agent's token opens the facade as its own session, even if a read-only client started the process", async () => {
  const { home } = await inThisProcess({ MCP_READ_ONLY: 'true' });
  const facade = home.open({ MCP_READ_ONLY: 'false' });
  const outsider = await startHeld(facade);
  const { data } = await facade.call('start_agent_session', { agent_name: 'general', prompt: 'inspect' });
  const [{ url }] = JSON.parse(data.result_text).mcpServers;
  await expect(
    connectTo(url, { headers: { authorization: `Bearer ${home.pidFile().key}` } }),
  ).rejects.toThrow();

  const prompt = [
    'call orchestrator start_agent_session {"prompt":"say from the child"}',
    'call orchestrator list_agent_sessions {}',
  ].join('\n');
  const parent = (await facade.call('start_agent_session', { agent_name: 'general', prompt })).data;
  expect(parent.result_text).toContain('from the child');
  expect(parent.result_text).not.toContain(outsider.session_id);
  expect((await facade.call('list_agent_sessions')).data.sessions).toContainEqual(
    expect.objectContaining({ parent_session_id: parent.session_id }),
  );
});

test('a bad setting is told to the starter on stdout', async () => {
  const { status, stdout } = await newHome({ AGENT_ORCHESTRATOR_IDLE_SECONDS: 'soon' }).cli(['local', 'run']);
  expect([status, JSON.parse(stdout)]).toMatchObject([
    1,
    { code: 'not_configured', message: expect.stringContaining('IDLE') },
  ]);
});
