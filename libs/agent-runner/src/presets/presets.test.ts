import path from 'node:path';
import { Permissions } from '@quarterdeck/coordinator-protocol';
import { scriptedAgentCommand } from '@quarterdeck/testing';
import { describe, expect, test } from 'vitest';
import { acpTurn } from '../../test/acp-turn.js';
import { folderWith } from '../../test/support.js';
import { actionOf } from '../acp/permissions/action.js';
import { claude } from './claude.js';
import { codex } from './codex.js';
import { presetOf } from './index.js';
import { opencode } from './opencode.js';

const server = (name: string) => ({ name, url: 'http://127.0.0.1:1/mcp', headers: {} });
const launch = (changes: object) => ({
  cwd: folderWith({}),
  mcpServers: [],
  permissions: Permissions.parse({}),
  mayAsk: false,
  env: { HOME: folderWith({}) },
  ...changes,
});

test.each([
  [['npx', '-y', '@agentclientprotocol/codex-acp@2.13.0'], 'codex'],
  [['/opt/bin/opencode', 'acp'], 'opencode'],
  [['node', 'agent.js'], undefined],
])('%j has the preset %s', (command, name) => {
  expect(presetOf({ command })?.name).toBe(name);
});

test('an agent behind a script is known by its own name, and starts again with its variables', async () => {
  const { text } = await acpTurn('env OPENCODE_CONFIG_CONTENT', {
    agent: { command: scriptedAgentCommand(), env: { SCRIPTED_AGENT_NAME: 'OpenCode' } },
  });
  expect(JSON.parse(text).permission.bash).toBe('ask');
});

describe('Codex', () => {
  const HOME = () =>
    folderWith({
      '.codex/config.toml': '[mcp_servers.orchestrator]\ncommand = "orchestrator-mcp"\n',
      '.codex/auth.json': '{"OPENAI_API_KEY": "stored"}',
    });

  test("has the user's and the project's servers switched off, and ours under a free name", () => {
    const project = folderWith({ '.codex/config.toml': '[mcp_servers.todo]\nurl = "http://127.0.0.1:2"\n' });
    const { env, serverAliases, warnings } = codex.setUp(
      launch({
        cwd: path.join(project, 'sub'),
        env: { HOME: HOME(), CODEX_CONFIG: '{"model": "mine"}' },
        mcpServers: [server('orchestrator'), server('docs')],
      }),
    );
    expect(JSON.parse(env.CODEX_CONFIG)).toMatchObject({
      model: 'mine',
      mcp_servers: { orchestrator: { enabled: false }, todo: { enabled: false } },
    });
    expect([[...serverAliases.values()], warnings]).toEqual([['orchestrator_quarterdeck', 'docs'], []]);
  });

  test("a call to the user's own server does not pass for one to ours", () => {
    const servers = new Map([['team_quarterdeck', 'team']]);
    const serverOf = (name: string) =>
      actionOf(
        { toolCallId: '1', _meta: { is_mcp_tool_call: true }, rawInput: { server: name } },
        codex,
        servers,
      ).server;
    expect([serverOf('team_quarterdeck'), serverOf('team')]).toEqual(['team', "team (the agent's own)"]);
  });

  test.each([
    [`"git commit -m 'Costs "'$5'"'"`, "git commit -m 'Costs $5'"],
    [`"a program"`, `"a program"`],
    [`"git status $(id)"`, `"git status $(id)"`],
  ])('asking for %s runs %s', (command, script) => {
    const rawInput = { command, cwd: folderWith({ 'a program': '' }) };
    expect(actionOf({ toolCallId: '1', kind: 'execute', rawInput }, codex).command).toBe(script);
  });

  test('gets a warning for a stored key that is not the given one', () => {
    const warningsWith = (OPENAI_API_KEY: string) =>
      codex.setUp(launch({ env: { HOME: HOME(), OPENAI_API_KEY } })).warnings;
    expect([warningsWith('stored'), warningsWith('new')]).toEqual([
      [],
      [expect.stringContaining('codex logout')],
    ]);
  });

  test('with broken settings is refused by the name of the file', () => {
    const env = { HOME: folderWith({ '.codex/config.toml': 'key = "sk-unclosed' }) };
    expect(() => codex.setUp(launch({ env }))).toThrow(/config.toml are not valid TOML.$/);
  });
});

describe('opencode', () => {
  const configWith = (changes: object) =>
    JSON.parse(opencode.setUp(launch(changes)).env.OPENCODE_CONFIG_CONTENT);

  test("keeps the user's settings and denials, asks for what those allow, and loses their servers", () => {
    const own = {
      permission: { bash: { 'git *': 'allow', 'rm *': 'deny' } },
      agent: { build: { permission: { task: 'allow', 'mine_*': 'allow' } } },
      mcp: { mine: {} },
    };
    const config = configWith({
      cwd: folderWith({ 'opencode.jsonc': `// Mine\n${JSON.stringify(own)}` }),
      env: { HOME: folderWith({}), OPENCODE_CONFIG_CONTENT: '{"model": "m",}' },
    });
    expect(config).toMatchObject({ model: 'm', mcp: { mine: { enabled: false } } });
    expect(config.agent.quarterdeck.permission).toMatchObject({
      '*': 'ask',
      read: 'allow',
      bash: { '*': 'ask', 'git *': 'ask', 'rm *': 'deny' },
      'mine_*': 'ask',
      task: 'deny',
    });
  });

  test('with a variable that is no JSON is refused', () => {
    const env = { HOME: folderWith({}), OPENCODE_CONFIG_CONTENT: '{' };
    expect(() => configWith({ env })).toThrow('does not hold a JSON object');
  });

  test.each([
    [{ title: 'my_team_ask' }, { kind: 'mcp', server: 'my.team', tool: 'ask' }],
    [{ title: 'todo_create' }, undefined],
    [{ title: 'my_team_ask', locations: [{ path: '/etc' }] }, undefined],
  ])('reads %j as %j', (call, action) => {
    expect(opencode.actionOf({ toolCallId: '1', kind: 'other', ...call }, ['my.team'])).toEqual(action);
  });
});

test('an older adapter of Claude Code names its MCP tool in `_meta`', () => {
  const call = {
    toolCallId: '1',
    title: 'mcp__team__ask',
    _meta: { claudeCode: { toolName: 'mcp__team__ask' } },
  };
  expect(actionOf(call, claude)).toEqual({ kind: 'mcp', server: 'team', tool: 'ask' });
});

test("Claude Code's tokens are those of all its models", () => {
  const token_count = { inputTokens: 1, outputTokens: 2, cachedInputTokens: 3, cachedWriteTokens: 4 };
  expect(claude.tokensOf({ _meta: { quota: { model_usage: [{ token_count }, { token_count }] } } })).toEqual({
    inputTokens: 2,
    outputTokens: 4,
    cachedReadTokens: 6,
    cachedWriteTokens: 8,
  });
});

test('with `edit: false`, Claude Code asks for the commands that its settings allow', () => {
  const cwd = folderWith({
    '.claude/settings.json': '{"permissions": {"allow": ["Bash(touch:*)", "WebFetch"]}}',
  });
  const askedWith = (edit: boolean) =>
    claude.setUp(launch({ cwd, permissions: Permissions.parse({ edit }) })).sessionMeta.claudeCode.options
      .settings.permissions.ask;
  expect(askedWith(false)).toEqual([...askedWith(true), 'Bash(touch:*)']);
});
