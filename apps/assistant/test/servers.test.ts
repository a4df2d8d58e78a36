import fs from 'node:fs';
import { startSimulator } from '@quarterdeck/coder-simulator';
import { connect } from '@quarterdeck/contract-suite';
import { freePort, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { calling, openAssistant, TOKEN } from './assistant.js';

const statesOf = async ({ json }) => (await json('/api/status')).servers.map(({ state }) => state);

test('a todo server that was killed is started again', async () => {
  const { chat, logged } = await openAssistant(calling(['create_todo', { title: 'a' }]));
  await chat('Add');
  await expect.poll(() => logged('audit')).toHaveLength(1);
  const [{ pid }] = logged('audit');
  process.kill(pid, 'SIGKILL');
  await expect.poll(() => fs.existsSync(`/proc/${pid}`)).toBe(false);
  expect((await chat('Add')).done.final_output).toContain('Added todo 2');
});

test('a change is not sent again when its server dies under it', async () => {
  const coder = await startSimulator({ buildMs: Infinity });
  onTestFinished(coder.close);
  coder.seedAgent({ name: 'fix' });
  const server = await connect('coder-fleet-mcp', {
    transport: 'http',
    env: { CODER_URL: coder.url, CODER_SESSION_TOKEN: coder.token, MCP_AUTH_TOKEN: TOKEN },
  });
  onTestFinished(server.close);
  const { tool } = await openAssistant(undefined, { ASSISTANT_MCP_SERVERS: `coder-fleet-mcp=${server.url}` });
  const stopping = tool('stop_agent', { agent_name: 'fix' }, 'coder-fleet-mcp');
  await expect.poll(() => coder.requests.filter(({ method }) => method === 'POST')).toHaveLength(1);
  await server.server.stop('SIGKILL');
  expect((await stopping).error).toMatchObject({
    message: expect.stringContaining('may or may not'),
    retryable: false,
  });
});

test('a server that comes up later is attached', async () => {
  const port = await freePort();
  const assistant = await openAssistant(() => 'Hi.', {
    ASSISTANT_MCP_SERVERS: `spare=http://127.0.0.1:${port}/mcp`,
  });
  await assistant.chat('Hi');
  expect(assistant.model.requests[0].messages[0].content).toContain('spare cannot be reached');
  const server = await connect('todo-mcp', {
    transport: 'http',
    args: ['--port', String(port)],
    env: { MCP_AUTH_TOKEN: TOKEN },
  });
  onTestFinished(server.close);
  await expect
    .poll(() =>
      assistant
        .chat('Hi')
        .then(() => assistant.model.requests.at(-1).tools.map((tool) => tool.function.name)),
    )
    .toContain('spare_list_todos');
});

test('only configured servers are attached, and Gemini takes all their schemas', async () => {
  const bare = await openAssistant();
  await expect
    .poll(() => statesOf(bare))
    .toEqual(['connected', 'not_configured', 'not_configured', 'not_configured']);
  expect((await bare.request('/api/tools/supervisord-mcp/list_processes', {})).status).toBe(404);
  expect((await bare.tool('fly')).message).toContain('No tool is named');

  const login = temporaryFolder();
  fs.writeFileSync(`${login}/url`, `http://127.0.0.1:${await freePort()}`);
  const full = await openAssistant(undefined, {
    CODER_CONFIG_DIR: login,
    SUPERVISORD_URL: `unix://${login}/none.sock`,
    AGENT_COMMAND: 'true',
  });
  expect((await full.chat('Hi')).done.success).toBe(true);
  expect(await statesOf(full)).toEqual(['connected', 'connected', 'connected', 'connected']);
  expect(full.model.requests[0].tools.length).toBeGreaterThan(40);
});

test('with no server a turn fails, and health is 503 once both breakers are open', async () => {
  const flag = `${temporaryFolder()}/broken`;
  const script = `${temporaryFolder()}/todo.sh`;
  fs.writeFileSync(
    script,
    `test -e "${flag}" || exec "${process.execPath}" "${import.meta.dirname}/../../../dist/todo-mcp.mjs"`,
  );
  const { chat, tool, request, logged } = await openAssistant(() => ({ status: 500, message: 'Down.' }), {
    MCP_SERVER_COMMAND: 'sh',
    MCP_SERVER_ARGS: script,
  });
  for (let turn = 0; turn < 3; turn++) await chat('Go');
  await tool('create_todo', { title: 'a' });
  await expect.poll(() => logged('audit')).toHaveLength(1);
  fs.writeFileSync(flag, '');
  process.kill(logged('audit')[0].pid, 'SIGKILL');
  for (let call = 0; call < 5; call++) expect((await tool('list_todos')).error.code).toBe('unavailable');
  expect(await chat('Go')).toMatchObject({
    error: { error_type: 'mcp_connection_error' },
    done: { success: false },
  });
  const health = await request('/health');
  expect([health.status, (await health.json()).status]).toEqual([503, 'unhealthy']);
});

test("a password in a server's address reaches neither the model nor a reply", async () => {
  const { chat, tool, model } = await openAssistant(undefined, {
    ASSISTANT_MCP_SERVERS: `spare=http://me:open-sesame@127.0.0.1:${await freePort()}/mcp`,
  });
  await chat('Hi');
  const told = JSON.stringify([model.requests[0].messages, await tool('list_todos', {}, 'spare')]);
  expect(told).toMatch(/spare cannot be reached.*its address in ASSISTANT_MCP_SERVERS/);
  expect(told).not.toContain('open-sesame');
});

test('after one failure the model is not told that a server is off, since only its next call revives it', async () => {
  const server = await connect('todo-mcp', { transport: 'http', env: { MCP_AUTH_TOKEN: TOKEN } });
  onTestFinished(server.close);
  const { chat, tool, model } = await openAssistant(undefined, {
    ASSISTANT_MCP_SERVERS: `spare=${server.url}`,
  });
  await tool('list_todos', {}, 'spare');
  await server.server.stop('SIGKILL');
  expect((await tool('list_todos', {}, 'spare')).error.code).toBe('unavailable');
  await chat('Hi');
  const [{ tools, messages }] = model.requests;
  expect(tools.map((offered) => offered.function.name)).toContain('spare_list_todos');
  expect(messages[0].content).not.toContain('Not on offer: spare');
});

test('a server that freezes is found out, and replaced', async () => {
  const { tool, logged } = await openAssistant(undefined, { MCP_SERVER_TIMEOUT: '3' });
  await tool('create_todo', { title: 'a' });
  await expect.poll(() => logged('audit')).toHaveLength(1);
  const [{ pid }] = logged('audit');
  process.kill(pid, 'SIGSTOP');
  onTestFinished(() => void (fs.existsSync(`/proc/${pid}`) && process.kill(pid, 'SIGKILL')));
  expect((await tool('list_todos')).data.total_count).toBe(1);
  expect(fs.existsSync(`/proc/${pid}`)).toBe(false);
}, 40_000);

test.each([{ MCP_READ_ONLY: 'true' }, { MCP_TOOLS: 'list_todos' }])(
  '%j also binds an attached server',
  async (env) => {
    const server = await connect('todo-mcp', { transport: 'http', env: { MCP_AUTH_TOKEN: TOKEN } });
    onTestFinished(server.close);
    const { chat, tool, model } = await openAssistant(undefined, {
      ...env,
      ASSISTANT_MCP_SERVERS: `todo-mcp=${server.url}`,
    });
    expect((await tool('create_todo', { title: 'a' })).error?.code).toBe('forbidden');
    expect((await tool('list_todos')).data.todos).toEqual([]);
    await chat('Hi');
    const offered = model.requests[0].tools.map((each) => each.function.name);
    expect([offered.includes('list_todos'), offered.includes('create_todo')]).toEqual([true, false]);
  },
);
