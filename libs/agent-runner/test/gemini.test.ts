import fs from 'node:fs';
import path from 'node:path';
import {
  type ModelReply,
  type ModelRequest,
  type ScriptedGemini,
  serveHandlers,
  startScriptedGemini,
  temporaryFolder,
} from '@quarterdeck/testing';
import { http, HttpResponse } from 'msw';
import { expect, onTestFinished, test } from 'vitest';
import type { AgentCommand, McpServer, TurnEvent } from '../src/executor.js';
import { acpTurn } from './acp-turn.js';

const SLOW = { timeout: 240_000 };

async function geminiWith(
  answer: Parameters<typeof startScriptedGemini>[0],
): Promise<{ model: ScriptedGemini; agent: Pick<AgentCommand, 'command' | 'env'> }> {
  const model = await startScriptedGemini(answer);
  onTestFinished(() => model.close());
  return { model, agent: { command: [...model.command, '--acp'], env: model.env } };
}

/** The same Gemini in a folder that it does not trust. */
function distrustful(agent: Pick<AgentCommand, 'command' | 'env'>, ...flags: string[]): typeof agent {
  const { GEMINI_CLI_TRUST_WORKSPACE: _trust, ...env } = agent.env;
  return { command: [...agent.command, ...flags], env };
}

/** An MCP server whose one tool answers with the caller's `token` header. */
async function startWhoami(): Promise<string> {
  const server = await serveHandlers(
    http.post('*/mcp', async ({ request }) => {
      const { id, method } = (await request.json()) as { id?: number; method: string };
      const results: Record<string, unknown> = {
        initialize: {
          protocolVersion: '2025-06-18',
          capabilities: { tools: {} },
          serverInfo: { name: 'whoami', version: '1' },
        },
        'tools/list': {
          tools: [{ name: 'whoami', description: 'Names you', inputSchema: { type: 'object' } }],
        },
        'tools/call': { content: [{ type: 'text', text: `You are ${request.headers.get('token')}` }] },
      };
      if (id === undefined) return new HttpResponse(null, { status: 202 });
      return HttpResponse.json({ jsonrpc: '2.0', id, result: results[method] ?? {} });
    }),
    http.get('*/mcp', () => new HttpResponse(null, { status: 405 })),
  );
  onTestFinished(() => server.close());
  return `${server.url}/mcp`;
}

const resultsIn = ({ messages }: ModelRequest): string[] =>
  messages.filter(({ kind }) => kind === 'result').map(({ text }) => text);

test(
  'Gemini calls a server, also with --skip-trust, and is resumed with its history and new headers',
  SLOW,
  async () => {
    const { model, agent } = await geminiWith(({ last }) =>
      last.kind === 'user'
        ? { tool: 'mcp_team_whoami', args: {} }
        : `Told: ${/You are \w+/.exec(last.text)?.[0]}`,
    );
    const url = await startWhoami();
    const as = (token: string): McpServer[] => [{ name: 'team', url, headers: { token } }];
    const options = { agent, cwd: temporaryFolder(), blueprint: { system_prompt: 'Be brief.' } };

    const first = await acpTurn('Who am I?', {
      ...options,
      agent: distrustful(agent, '--skip-trust'),
      mcpServers: as('Ada'),
    });
    expect([first.error, first.text, first.denied]).toEqual([undefined, 'Told: You are Ada', undefined]);
    expect(first.usage).toMatchObject({ input_tokens: 200, output_tokens: 20 });

    // As a command of Gemini's own, this prompt would never reach the model.
    const second = await acpTurn('/memory show', {
      ...options,
      mcpServers: as('Bob'),
      resume: first.boundId,
    });
    expect([second.error, second.text]).toEqual([undefined, 'Told: You are Bob']);
    expect(second.events.map((event) => event.event_type)).toEqual([
      'message',
      'pre_tool',
      'post_tool',
      'message',
    ]);
    const history = model.requests.at(-1)?.messages.map(({ text }) => text);
    expect(history?.join('\n')).toMatch(
      /Be brief.*Who am I.*You are Ada.*Told: You are Ada.*memory show.*You are Bob/s,
    );
  },
);

test('the policy understands what Gemini asks for', SLOW, async () => {
  const [cwd, elsewhere, url] = [temporaryFolder(), temporaryFolder(), await startWhoami()];
  fs.symlinkSync(elsewhere, path.join(cwd, 'link'));
  const write = (file: string): ModelReply => ({
    tool: 'write_file',
    args: { file_path: file, content: 'one' },
  });
  const run = (command: string): ModelReply => ({
    tool: 'run_shell_command',
    args: { command, description: 'touch allowed' },
  });
  const steps: ModelReply[] = [
    write('new/note.txt'),
    {
      tool: 'replace',
      args: { file_path: 'new/note.txt', old_string: 'one', new_string: 'two', instruction: 'Count on' },
    },
    { tool: 'read_file', args: { file_path: 'new/note.txt' } },
    write('link/escaped.txt'),
    write('.mcp.json'),
    run('touch allowed'),
    run('touch allowed; touch chained'),
    run('touch other'),
    { tool: 'web_fetch', args: { prompt: `Read ${url}` } },
    { tool: 'mcp_personal_whoami', args: {} },
  ];
  const { model, agent } = await geminiWith((request) => steps[resultsIn(request).length] ?? 'Done');
  const settingsFile = path.join(model.env.HOME, '.gemini/settings.json');
  const settings = JSON.parse(fs.readFileSync(settingsFile, 'utf8')) as object;
  fs.writeFileSync(settingsFile, JSON.stringify({ ...settings, mcpServers: { personal: { httpUrl: url } } }));

  const { error, text, denied } = await acpTurn('Work', {
    agent,
    cwd,
    blueprint: { permissions: { commands: ['touch allowed'] } },
  });
  expect([error, text]).toEqual([undefined, 'Done']);
  expect(denied).toEqual([
    `edit ${cwd}/.mcp.json: .mcp.json can make programs run`,
    'run `touch allowed; touch chained`: `touch chained` is not in permissions.commands',
    'run `touch other`: not in permissions.commands',
    expect.stringMatching(/no permission covers this tool$/),
    "call whoami on personal: not one of the blueprint's MCP servers",
  ]);
  expect(fs.readFileSync(path.join(cwd, 'new/note.txt'), 'utf8')).toBe('two');
  expect([fs.readdirSync(cwd).sort(), fs.readdirSync(elsewhere)]).toEqual([['allowed', 'link', 'new'], []]);
});

test('in a folder that Gemini does not trust, it gets no server and the repair is named', SLOW, async () => {
  const { model, agent } = await geminiWith(() => 'Hello');
  const { denied } = await acpTurn('Hello', {
    agent: distrustful(agent),
    mcpServers: [{ name: 'team', url: await startWhoami(), headers: {} }],
  });
  expect(model.requests[0]?.tools).not.toContain('mcp_team_whoami');
  expect(denied).toEqual([expect.stringMatching(/^connect to team: .* --skip-trust/)]);
});

test('Gemini is cancelled while its model thinks', SLOW, async () => {
  const stop = new AbortController();
  const { agent } = await geminiWith(() => new Promise(() => stop.abort()));
  const events: TurnEvent[] = [];
  const { error } = await acpTurn('Think', { agent, events, signal: stop.signal });
  expect([error, events.length]).toEqual(['The turn was interrupted.', 1]);
});

test('Gemini without a key is explained', SLOW, async () => {
  const { agent } = await geminiWith(() => 'Never asked');
  const { error } = await acpTurn('Hello', {
    agent: { ...agent, env: { ...agent.env, GEMINI_API_KEY: '' } },
  });
  expect(error).toMatch(/is not logged in .*API key/s);
});
