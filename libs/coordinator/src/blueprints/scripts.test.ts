import path from 'node:path';
import { expect, test } from 'vitest';
import { agentFile, type Files, writeBlueprints } from '../../test/blueprint-files.js';
import { BlueprintLibrary } from './index.js';

async function withScript(script_file: string, text: string, more: Files = {}) {
  const agents = writeBlueprints({
    ...agentFile('a', { capabilities: ['c'], permissions: { edit: false, commands: ['npm test'] } }),
    'capabilities/c/capability.json': { type: 'script', script: 's' },
    'scripts/s/script.json': { script_file },
    [`scripts/s/${script_file}`]: text,
    ...more,
  });
  const file = path.join(agents, '../scripts/s', script_file);
  return { file, blueprint: await new BlueprintLibrary(agents).find('a') };
}

test("the prompt says how to call a capability's script, and the policy allows that", async () => {
  const properties = {
    text: { type: 'string', description: 'What to find' },
    all: { type: 'boolean' },
    kinds: { type: 'array', maxItems: 2 },
  };
  const parameters_schema = { required: ['text'], properties };
  const { file, blueprint } = await withScript('find.py', '', {
    'capabilities/c/capability.text.md': 'Search first.',
    'scripts/s/script.json': { description: 'Finds text.', script_file: 'find.py', parameters_schema },
  });
  expect(blueprint).toMatchObject({
    status: 'active',
    capability_scripts: [file],
    permissions: { edit: false, commands: ['npm test', `python3 ${file} *`] },
  });
  const prompt = blueprint?.system_prompt ?? '';
  expect(prompt).toMatch(/^Search first\.\n\n---\n\n## Script: s\n\nFinds text\./);
  expect(prompt.split('\n').slice(-8)).toEqual([
    '```sh',
    `python3 ${file}`,
    '```',
    '',
    'Its arguments:',
    '- `--text VALUE` (required, string): What to find',
    '- `--all` (optional, boolean)',
    '- `--kinds A,B` (optional, array, {"maxItems":2})',
  ]);
});

test.each([
  ['run', '#!/usr/bin/env -S uv run --script\r\n', 'uv run --script FILE *'],
  ['run.js', '#!/bin/sh -e\n', '/bin/sh -e FILE *'],
  ['my run.mjs', '', "node 'FILE' *"],
  ["it's.sh", '', 'sh "FILE" *'],
])('%s that begins with %j is allowed as %s', async (name, text, rule) => {
  const { file, blueprint } = await withScript(name, text);
  expect(blueprint?.permissions?.commands.at(-1)).toBe(rule.replace('FILE', file));
});

test.each([
  ['run', 'echo', {}, /unclear how to run/],
  ['run.sh', 'echo\r\n', {}, /LF line endings/],
  ['${params.x}.sh', '', {}, /cannot be quoted/],
  ['run.sh', '', { 'capabilities/c/capability.json': { type: 'script' } }, /needs "script"/],
  ['run.sh', '', { 'capabilities/c/capability.json': { script: 'gone' } }, /missing/],
])('a script that no agent could call flags the blueprint (%#)', async (name, text, more, cause) => {
  expect((await withScript(name, text, more)).blueprint).toMatchObject({
    status: 'inactive',
    problem: { cause: expect.stringMatching(cause) },
  });
});
