import fs from 'node:fs';
import { newRepository, scriptedAgentCommand, startBin, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { openAssistant } from './assistant.js';
import { openPage, useBrowser } from './browser.js';
import { poll } from './poll.js';
import { shootAll } from './screens.js';

useBrowser();

test('a todo goes to an agent, shows how that gets on, and is completed by the merge', async () => {
  const [QUARTERDECK_HOME, repository] = [temporaryFolder(), newRepository()];
  const gate = `${temporaryFolder()}/go`;
  onTestFinished(
    () => startBin('orchestrator-mcp', ['local', 'stop', '--force'], { QUARTERDECK_HOME }).exited,
  );
  const assistant = await openAssistant(undefined, {
    QUARTERDECK_HOME,
    AGENT_COMMAND: scriptedAgentCommand().join(' '),
  });
  const orchestrator = async (name, args) => (await assistant.tool(name, args, 'orchestrator-mcp')).data;
  // A todo's title and description are the scripted agent's script.
  const ask = `ask ${JSON.stringify({ kind: 'execute', title: 'make deploy', rawInput: { command: 'make deploy' } })}`;
  await assistant.tool('create_todos', {
    todos: [
      { title: 'write hello.txt Hello', description: `wait ${gate}` },
      { title: 'fail No compiler' },
      { title: 'say Deploy', description: ask },
    ],
  });
  const { page, go, press } = await openPage(assistant);
  const state = (title, progress) =>
    page.getByRole('link', { name: `Agent on ${title}: ${progress}`, exact: true });
  await go('Todos');

  await press('Send write hello.txt Hello to an agent');
  await page.getByLabel('Repository folder').fill('shop');
  await press('Send to the agent');
  await poll(() => page.getByRole('dialog').getByRole('alert').innerText()).toContain('begins with /');
  await shootAll(page, 'todos-send');
  await page.getByLabel('Repository folder').fill(`${repository}/mistyped`);
  await press('Send to the agent');
  await state('write hello.txt Hello', 'failed').waitFor();
  // That folder is not remembered.
  await press('Send write hello.txt Hello to an agent');
  await page.getByLabel('Repository folder').fill(repository);
  await page.getByLabel('Check').fill('test -f hello.txt');
  await page.keyboard.press('Enter');
  await state('write hello.txt Hello', 'running').waitFor();
  expect(await page.getByRole('button', { name: /^Send write/ }).count()).toBe(0);

  await page.getByRole('button', { name: 'Send fail No compiler to an agent' }).dblclick();
  await state('fail No compiler', 'failed').waitFor();
  await press('More for say Deploy');
  await press('Send with options…');
  await page.getByLabel('Note for the agent').fill('say Carefully');
  await press('Send to the agent');
  await state('say Deploy', 'asks').waitFor();
  fs.writeFileSync(gate, '');
  await state('write hello.txt Hello', 'to review').waitFor();
  await shootAll(page, 'todos-agents');

  const { sessions } = await orchestrator('list_agent_sessions', {});
  expect(sessions.map(({ reference }) => reference)).toEqual(['todo:3', 'todo:2', 'todo:1', 'todo:1']);
  expect(
    (await orchestrator('get_agent_session_status', { session_id: sessions[0].session_id })).task,
  ).toContain('say Carefully');
  const { session_id, last_check } = sessions[2];
  expect(last_check).toMatchObject({ command: 'test -f hello.txt', passed: true });
  await state('write hello.txt Hello', 'to review').click();
  expect(new URL(page.url()).hash).toBe(`#/sessions/${session_id}`);
  await orchestrator('merge_agent_sessions', { session_ids: [session_id] });
  await go('Todos');
  await page.getByLabel('Show').selectOption('completed');
  await state('write hello.txt Hello', 'merged').waitFor();
  expect(fs.readFileSync(`${repository}/hello.txt`, 'utf8')).toBe('Hello');
  expect((await assistant.tool('list_todos')).data.todos.map(({ id }) => id)).toEqual([2, 3]);
}, 120_000);
