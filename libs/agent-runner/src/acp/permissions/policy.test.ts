import fs from 'node:fs';
import path from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import { Redactor } from '@quarterdeck/base';
import { temporaryFolder } from '@quarterdeck/testing';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { actionOf } from './action.js';
import { objectionTo, type Policy } from './policy.js';

type Call = Omit<ToolCallUpdate, 'toolCallId'>;

function judge(call: Call, changes: Partial<Policy> = {}): Promise<string | undefined> {
  const policy = {
    read: true,
    edit: true,
    mcp: true,
    commands: ['npm test'],
    servers: ['team'],
    redactor: new Redactor(),
    ...changes,
  };
  return objectionTo(actionOf({ toolCallId: '1', ...call }), {
    ...policy,
    folder: changes.folder ?? temporaryFolder(),
  });
}

const on = (kind: Call['kind'], ...paths: string[]): Call => ({
  kind,
  locations: paths.map((file) => ({ path: file })),
});
const run = (rawInput: object): Call => ({ kind: 'execute', title: 'npm test', rawInput });
const geminiRun = (text: string): Call => ({
  kind: 'execute',
  title: 'npm test',
  content: [{ type: 'content', content: { type: 'text', text } }],
});

test.each<[string, Call]>([
  ['reading', on('read', 'a', '.git/config')],
  ['moving', on('move', 'a', 'b/.gitignore')],
  ['a search that names its folder in the input', { kind: 'search', rawInput: { path: 'src' } }],
  ['a named command', run({ command: 'npm test', cwd: 'src' })],
  ["Gemini's command", geminiRun('[in src] (Runs [all] tests) [background]')],
  ["Gemini's MCP call", { _meta: { 'gemini-cli': { mcp: { server_name: 'team' } } } }],
  ["Claude's MCP call", { name: 'mcp__team__a__b', _meta: { claudeCode: { mcpServer: { name: 'team' } } } }],
  ["Claude's MCP call by name", { name: 'mcp__team__ask', rawInput: { command: 'anything' } }],
  ["Codex's MCP call", { ...run({ server: 'team', tool: 'ask' }), _meta: { is_mcp_tool_call: true } }],
  ["Codex's MCP approval", { ...run({ serverName: 'team' }), title: 'MCP tool call approval' }],
])('%s is allowed', async (_, call) => {
  expect(await judge(call)).toBeUndefined();
});

test.each<[string, Call, Partial<Policy>?]>([
  ['read ../a: outside the project folder', on('read', '../a')],
  ['edit /b: outside the project folder', on('move', 'a', '/b')],
  ['edit /b: outside', { ...on('edit', 'a'), content: [{ type: 'diff', path: '/b', newText: '' }] }],
  ['edit /b: outside', { ...on('edit', 'a'), rawInput: { file_path: '/b' } }],
  ['.git can make programs run', on('delete', 'sub/.GIT/hooks/pre-commit')],
  ['the agent named no file', on('edit')],
  ['permissions.read is false', on('search', 'a'), { read: false }],
  ['permissions.edit is false', on('edit', 'a'), { edit: false }],
  ['permissions.mcp is false', { name: 'mcp__team__ask' }, { mcp: false }],
  ["call ask on other: not one of the blueprint's", { name: 'mcp__other__ask' }],
  ['run `id`: not in permissions.commands', run({ command: 'id', server: 'team' })],
  ['run `id`: not in', { ...run({ command: 'id', serverName: 'team' }), title: 'MCP tool call approval' }],
  ['run `cat a`: not in', { ...on('read', 'a'), rawInput: { command: 'cat a' } }],
  ['run `npm test`: outside the project folder', run({ command: 'npm test', cwd: '/' })],
  ['run `npm test`: outside', geminiRun('[in a]/../..] (tests)')],
  ['no permission covers', run({ command: 'npm test', additionalPermissions: {} })],
  ['no permission covers', { kind: 'execute', title: 'npm test' }],
  ['no permission covers', { name: 'mcp__team__2__ask' }],
  ['no permission covers', { ...on('fetch', 'a'), title: 'mcp__team__ask' }],
  ['no permission covers', on('switch_mode', 'a')],
])('denied: %s (%#)', async (objection, call, changes) => {
  expect(await judge(call, changes)).toContain(objection);
});

test('a link does not hide a control file', async () => {
  const folder = temporaryFolder();
  fs.symlinkSync('.git/hooks', path.join(folder, 'hooks'));
  expect(await judge(on('edit', 'hooks/pre-commit'), { folder })).toContain('.git can make programs run');
});

test('a policy that grants nothing allows nothing, whatever is sent', async () => {
  const nothing = { read: false, edit: false, mcp: false, commands: [], folder: temporaryFolder() };
  const key = fc.constantFrom(
    'command',
    'cwd',
    'path',
    'server',
    'gemini-cli',
    'mcp',
    'server_name',
    'is_mcp_tool_call',
  );
  const object = fc.object({ key, values: [fc.constantFrom('team', 'a', '', true, null, 1)] });
  const kind = fc.constantFrom<Call['kind']>('read', 'edit', 'execute', 'search', 'think', 'other', null);
  await fc.assert(
    fc.asyncProperty(
      fc.record({ kind, title: fc.string(), rawInput: object, _meta: object }),
      async (call) => {
        expect(await judge(call, nothing)).toBeDefined();
      },
    ),
    { seed: 3, numRuns: 300 },
  );
});

test('a long command is masked before it is cut', async () => {
  const redactor = new Redactor();
  redactor.add('correct-horse-battery');
  const command = `${'x'.repeat(284)} correct-horse-battery`;
  expect(await judge(run({ command }), { redactor })).toContain('x [redacted]`');
});
