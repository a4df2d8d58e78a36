import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';
import { Blueprint } from '@quarterdeck/coordinator-protocol';
import { temporaryFolder } from '@quarterdeck/testing';
import { describe, expect, test } from 'vitest';
import { agentFile, type Files, writeBlueprints } from '../../test/blueprint-files.js';
import { BlueprintLibrary, planRun } from './index.js';

const libraryOf = (files: Files) => new BlueprintLibrary(writeBlueprints(files));
const namesOf = async (library: BlueprintLibrary) => (await library.list()).map(({ name }) => name);
const docs = { mcpServers: { docs: { url: 'http://127.0.0.1:1/mcp' } } };

test('a blueprint is made of its files and its capabilities, unless it is asked for raw', async () => {
  const library = libraryOf({
    ...agentFile('lead', {
      tags: [' external '],
      capabilities: ['style', 'docs', 'style'],
      permissions: { commands: ['npm test'] },
      timeout_seconds: 60,
      hooks: { on_run_start: null },
      version: 3,
    }),
    'agents/lead/agent.system-prompt.md': 'Lead.\n',
    'agents/lead/agent.mcp.json': { mcpServers: { team: { ref: 'orchestrator' } } },
    'capabilities/style/capability.json': { name: 'style', type: 'text' },
    'capabilities/style/capability.text.md': 'Be brief.\n',
    'capabilities/docs/capability.json': { name: 'docs', type: 'mcp' },
    'capabilities/docs/capability.mcp.json': docs,
  });
  expect(Blueprint.parse(await library.find('lead'))).toMatchObject({
    type: 'autonomous',
    status: 'active',
    tags: ['external'],
    system_prompt: 'Lead.\n\n---\n\nBe brief.',
    mcp_servers: { team: { ref: 'orchestrator' }, ...docs.mcpServers },
    permissions: { read: true, edit: true, mcp: true, commands: ['npm test'] },
    timeout_seconds: 60,
  });
  const raw = await library.find('lead', { raw: true });
  expect([raw?.system_prompt, raw?.mcp_servers]).toEqual(['Lead.', { team: { ref: 'orchestrator' } }]);
});

test("a procedural blueprint takes its script's path, schema and demands", async () => {
  const schema = { type: 'object', required: ['n'] };
  const agentsDir = writeBlueprints({
    ...agentFile('count', { type: 'procedural', script: 'wc', demands: { hostname: 'b', tags: ['y'] } }),
    'scripts/wc/script.json': {
      script_file: 'wc.sh',
      parameters_schema: schema,
      demands: { hostname: 'a', tags: ['x'] },
    },
    'scripts/wc/wc.sh': 'wc',
  });
  expect(await new BlueprintLibrary(agentsDir).find('count')).toMatchObject({
    script_path: path.join(agentsDir, '../scripts/wc/wc.sh'),
    parameters_schema: schema,
    demands: { hostname: 'a', tags: ['x', 'y'] },
  });
});

test('the built-in blueprints serve until the folder holds one, and every edit counts at once', async () => {
  const root = temporaryFolder();
  const library = new BlueprintLibrary(path.join(root, 'agents'));
  expect(await namesOf(library)).toEqual(['general', 'project-summary']);
  writeBlueprints({ 'agents/README.md': 'Ours', 'agents/.git/HEAD': '' }, root);
  expect(await namesOf(library)).toEqual(['general', 'project-summary']);
  expect(await library.find('project-summary')).toMatchObject({ command: 'builtin:project-summary' });

  writeBlueprints({ ...agentFile('b'), ...agentFile('a') }, root);
  expect(await namesOf(library)).toEqual(['a', 'b']);
  expect(await library.find('general')).toBeUndefined();
  writeBlueprints({ ...agentFile('a', { description: 'New' }), 'agents/a/.disabled': '' }, root);
  expect(await library.find('a')).toMatchObject({ description: 'New', status: 'inactive' });
});

test('a name is never followed as a path', async () => {
  const library = libraryOf({ ...agentFile('a'), 'other/agent.json': { name: 'other', description: '' } });
  for (const name of ['../other', 'a/', '.', '', 'a\0']) expect(await library.find(name)).toBeUndefined();
});

test('a linked folder is a blueprint', async () => {
  const agentsDir = writeBlueprints(agentFile('a'));
  fs.symlinkSync(path.join(writeBlueprints(agentFile('b')), 'b'), path.join(agentsDir, 'b'));
  expect(await new BlueprintLibrary(agentsDir).find('b')).toMatchObject({ status: 'active' });
});

test('an agents folder that cannot be read is not mistaken for an empty one', async () => {
  const agentsDir = path.join(temporaryFolder(), 'agents');
  fs.symlinkSync(agentsDir, agentsDir);
  await expect(new BlueprintLibrary(agentsDir).list()).rejects.toThrow(/agents: It cannot be read \(ELOOP\)/);
});

test.each([
  ['a byte-order mark', (text: string) => Buffer.from(`\uFEFF${text}`)],
  ['CRLF', (text: string) => Buffer.from(text.replaceAll('\n', '\r\n'))],
  ['UTF-16', (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
])('files saved with %s are read', async (_, save) => {
  const library = libraryOf({
    'agents/a/agent.json': save('\n{"name": "a ",\n"description": "Café"}\n'),
    'agents/a/agent.system-prompt.md': save('Café\nopen\n'),
  });
  expect(await library.find('a')).toMatchObject({ description: 'Café', system_prompt: 'Café\nopen' });
});

test('every JSON file takes comments and trailing commas', async () => {
  const loose = (fields: string) => `// A note\n{ /* another */ ${fields}, }\n`;
  const library = libraryOf({
    'agents/a/agent.json': loose(
      '"name": "a", "description": "// kept", "type": "procedural", "script": "s", "capabilities": ["c",]',
    ),
    'agents/a/agent.mcp.json': loose('"mcpServers": {"x": {"ref": "r"},}'),
    'capabilities/c/capability.json': loose('"type": "mcp"'),
    'capabilities/c/capability.mcp.json': loose('"mcpServers": {"y": {"url": "http://y.test/"}}'),
    'mcp-servers/r/mcp-server.json': loose('"url": "http://r.test/"'),
    'scripts/s/script.json': loose('"script_file": "run.sh"'),
    'scripts/s/run.sh': 'true',
  });
  expect(await library.find('a')).toMatchObject({
    status: 'active',
    description: '// kept',
    mcp_servers: { x: { ref: 'r' }, y: { url: 'http://y.test/' } },
  });
});

test.each([{ properties: { id: { pattern: '^${params.prefix}' } } }, { title: null }])(
  'an output_schema that a runner can use is accepted: %j',
  async (output_schema) => {
    expect((await libraryOf(agentFile('a', { output_schema })).find('a'))?.status).toBe('active');
  },
);

describe('a broken file is reported with its path and cause, and hides no other', () => {
  const own = 'agents/bad/agent.json';
  const mcp = 'agents/bad/agent.mcp.json';
  const bad = (fields?: object) => agentFile('bad', fields);
  const procedural = bad({ type: 'procedural', script: 's' });

  test.each<[string, Files, string, RegExp]>([
    ['a missing comma', { [own]: '{\n"name": "bad"\n"description": ""}' }, own, /not valid JSON \(line 3\)/],
    ['deep JSON', { [own]: `{"x": ${'['.repeat(100_000)}` }, own, /nested more than 100 levels/],
    ['deep JSON beside it', { ...bad(), [mcp]: '{"a":'.repeat(100_000) }, mcp, /nested more than 100 levels/],
    [
      'Windows-1252',
      { [own]: Buffer.from('{"name": "bad", "description": "Café"}', 'latin1') },
      own,
      /not UTF-8/,
    ],
    [
      'a prompt in Windows-1252',
      { ...bad(), 'agents/bad/agent.system-prompt.md': Buffer.from('pässword', 'latin1') },
      'agents/bad/agent.system-prompt.md',
      /not UTF-8 text. Save it as UTF-8/,
    ],
    ['an empty file', { [own]: '' }, own, /missing or empty/],
    ['no agent.json', { 'agents/bad/agent.system-prompt.md': 'x' }, own, /missing or empty/],
    ['a folder for a file', { [`${own}/x`]: '' }, own, /not a regular file/],
    ['a wrong type', bad({ tags: 'a,b' }), own, /^tags: .*expected array/],
    ['a copied name', bad({ name: 'good' }), own, /name is "good", but its folder is "bad"/],
    ['a misspelt key', bad({ permisions: { edit: false } }), own, /Did you mean "permissions"/],
    ['a misspelt permission', bad({ permissions: { write: false } }), own, /"write"/],
    ['a misspelt demand', bad({ demands: { host: 'a' } }), own, /"host"/],
    ['a hook', bad({ hooks: { on_run_start: { type: 'agent' } } }), own, /Hooks are not supported/],
    ['a bad schema', bad({ parameters_schema: { type: 'text' } }), own, /^parameters_schema: /],
    ['a path for a capability', bad({ capabilities: ['../x'] }), own, /^capabilities.0: A name is/],
    ['a folder name', { 'agents/my agent/agent.json': {} }, 'agents/my agent', /Rename this folder/],
    ['no capability', bad({ capabilities: ['c'] }), 'capabilities/c/capability.json', /missing/],
    ['an empty server', { ...bad(), [mcp]: { mcpServers: { x: {} } } }, mcp, /exactly one of/],
    [
      'an alias used twice',
      {
        ...bad({ capabilities: ['c'] }),
        [mcp]: docs,
        'capabilities/c/capability.json': {},
        'capabilities/c/capability.mcp.json': docs,
      },
      'capabilities/c/capability.mcp.json',
      /already has an MCP server "docs"/,
    ],
    [
      'a server entry without a url',
      { ...bad(), [mcp]: { mcpServers: { x: { ref: 'r' } } }, 'mcp-servers/r/mcp-server.json': {} },
      'mcp-servers/r/mcp-server.json',
      /^url: /,
    ],
    ...['agents/bad/agent.system_prompt.md', 'agents/bad/agent.mcp.json.txt'].map((file) => [
      `the misspelt ${file}`,
      { ...bad(), [file]: '{}' },
      file,
      /Rename this file to agent\./,
    ]),
    ['a bad output schema', bad({ output_schema: { type: 'text' } }), own, /^output_schema: /],
    ['a script without its type', bad({ script: 's' }), own, /needs "type": "procedural"/],
    ['no script named', bad({ type: 'procedural' }), own, /needs "script"/],
    ['no script.json', procedural, 'scripts/s/script.json', /missing/],
    [
      'no script file',
      { ...procedural, 'scripts/s/script.json': { script_file: 'run.sh' } },
      'scripts/s/run.sh',
      /does not exist/,
    ],
  ])('%s', async (_, files, file, cause) => {
    const agentsDir = writeBlueprints({ ...files, ...agentFile('sound') });
    expect(await new BlueprintLibrary(agentsDir).list()).toMatchObject([
      {
        status: 'inactive',
        problem: { path: path.join(agentsDir, '..', file), cause: expect.stringMatching(cause) },
      },
      { name: 'sound', status: 'active' },
    ]);
  });

  test('without quoting it, and keeping the tags that decide who sees it', async () => {
    const library = libraryOf({ ...bad({ tags: ['t'] }), [mcp]: '{"key": hunter2}' });
    const blueprint = await library.find('bad');
    expect(blueprint).toMatchObject({ status: 'inactive', tags: ['t'] });
    expect(JSON.stringify(blueprint)).not.toContain('hunter2');
  });
});

describe('the examples', () => {
  const examples = () => new BlueprintLibrary(path.join(packageInfo().root, 'examples/orchestrator/agents'));

  test('all load and can be started', async () => {
    const inputs: Record<string, Record<string, string>> = {
      reviewer: { path: 'src' },
      'find-text': { text: 'x' },
    };
    const blueprints = await examples().list();
    expect(blueprints).toHaveLength(5);
    for (const blueprint of blueprints) {
      const request = {
        type: 'start_session',
        parameters: inputs[blueprint.name] ?? { prompt: 'Go' },
      } as const;
      const plan = planRun({ request, blueprint, ids: { session_id: 's', run_id: 'r' } });
      expect(plan.resolvedBlueprint, blueprint.problem?.cause).toMatchObject({ status: 'active' });
    }
  });

  test('include a script that works', async () => {
    const cwd = temporaryFolder();
    fs.writeFileSync(path.join(cwd, 'a.txt'), 'one\n--two\n');
    execFileSync('git', ['init', '-q'], { cwd });
    execFileSync('git', ['add', '.'], { cwd });
    const script = (await examples().find('find-text'))!.script_path!;
    expect(JSON.parse(execFileSync(script, ['--text', '--two'], { cwd, encoding: 'utf8' }))).toEqual({
      matches: ['a.txt:2:--two'],
      total_count: 1,
    });
  });
});
