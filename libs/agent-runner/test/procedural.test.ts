import fs from 'node:fs';
import path from 'node:path';
import type { JsonObject } from '@quarterdeck/coordinator-protocol';
import { isAlive } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { type Post, stubCoordinator } from './stub-coordinator.js';
import { folderWith, repositoryWith, runnerOn } from './support.js';

async function run(blueprint: JsonObject, fields: JsonObject = {}, env = {}): Promise<Post> {
  const coordinator = await stubCoordinator();
  await runnerOn(coordinator.url, {}, env);
  const resolved_agent_blueprint = { name: 'job', type: 'procedural', ...blueprint };
  return coordinator.reportOf(coordinator.offer({ resolved_agent_blueprint, ...fields }));
}

const script = (name: string, text: string): JsonObject => ({
  script_path: path.join(folderWith({ [name]: text }), name),
});
const textOf = ({ body }: Post): string => (body.result as { result_text: string }).result_text;

test('a script gets its parameters as words, and its JSON becomes the data', async () => {
  const echo = script('echo.mjs', 'console.log(JSON.stringify({ args: process.argv.slice(2) }))');
  const parameters = {
    text: '$(id); "x" *',
    on: true,
    off: false,
    none: null,
    list: ['a', 1],
    map: { k: 0 },
  };
  const args = ['--text', '$(id); "x" *', '--on', '--list', 'a,1', '--map', '{"k":0}'];
  expect(await run(echo, { parameters })).toMatchObject({
    route: 'completed',
    body: { result: { result_data: { args } } },
  });
});

test.each([
  '#!/usr/bin/env node\r\nconsole.log(process.argv[3])\r\n',
  '\ufeff#!/bin/sh -e\r\nif true; then\r\n  echo "$2"\r\nfi\r\n',
])('a script saved on Windows runs without the execute bit (%#)', async (text) => {
  const { body } = await run(script('job', text), { parameters: { word: 'hi' } });
  expect(body.result).toEqual({
    result_text: 'hi\n',
    result_data: { return_code: 0, stdout: 'hi\n', stderr: '' },
  });
});

test("a script has none of Quarterdeck's secrets, nor a profile's", async () => {
  const env = { MCP_AUTH_TOKEN: 'one', GEMINI_API_KEY: 'two', AGENT_COMMAND: 'gemini', COLOUR: 'blue' };
  const printed = textOf(await run({ command: 'env' }, {}, env));
  expect(printed).toContain('COLOUR=blue');
  expect(printed).not.toMatch(/MCP_AUTH_TOKEN|GEMINI_API_KEY/);
});

test("no part of a secret shows where a failed script's last words are cut", async () => {
  const text = `echo "$DEPLOY_TOKEN${'.'.repeat(1985)}" >&2; exit 1`;
  const { body } = await run(script('leaky.sh', text), {}, { DEPLOY_TOKEN: 'correct-horse-battery-staple' });
  expect(body.error).toMatch(/status 1: \[redacted]\.+$/);
});

test('endless output is cut in the middle, and says so', async () => {
  const text = textOf(await run(script('loud.sh', 'echo first; yes | head -c 20000000; echo last')));
  expect(text).toMatch(/^first\n[y\n]+\[\d+ bytes left out\][y\n]+last\n$/);
  expect(text.length).toBeLessThan(600_000);
});

test.each(['correct-horse-battery-staple', 'ééééééééééééé.'])('that cut does not split %s', async (word) => {
  const filler = 'yes | head -c 262128';
  const loud = script('loud.sh', `${filler}; echo " $WORD"; ${filler}; echo "$WORD"; ${filler}`);
  const text = textOf(await run(loud, {}, { WORD: word }));
  const leftOut = 262_128 + 2 * Buffer.byteLength(word) + 1;
  expect(text.replaceAll('y\n', '')).toBe(` \n[${leftOut} bytes left out]\n\n`);
});

test('what a script leaves running ends with the run', async () => {
  expect(isAlive(Number(textOf(await run(script('fork.sh', 'sleep 60 & echo $!')))))).toBe(false);
});

test.each<[() => JsonObject, string]>([
  [() => script('a.sh', 'echo broken >&2; exit 3'), 'The script exited with status 3: broken'],
  [() => script('a.sh', 'kill -9 $$'), 'The script was ended by SIGKILL.'],
  [() => script('a.txt', 'text'), 'Give it a #! line'],
  [() => ({ script_path: '/absent/a.sh' }), 'Scripts are not downloaded'],
  [() => ({}), 'names no script'],
])('a failure is explained (%#)', async (blueprint, error) => {
  const { route, body } = await run(blueprint());
  expect([route, body.error]).toEqual(['failed', expect.stringContaining(error)]);
});

const printing = (text: string): JsonObject => ({
  command: `cat ${path.join(folderWith({ out: text }), 'out')}`,
});
const nested = (depth: number): string => `${'{"a":'.repeat(depth)}1${'}'.repeat(depth)}`;

test.each([101, 2500, 50_000])(
  'JSON that is %i levels deep fails the run, naming the limit',
  async (depth) => {
    const report = await run(printing(nested(depth)));
    expect([report.route, report.body.error]).toEqual([
      'failed',
      expect.stringContaining('more than 100 levels'),
    ]);
    expect(textOf(report)).toBe(nested(depth));
  },
);

test('JSON at the limit, and a log full of brackets, are results', async () => {
  expect((await run(printing(nested(100)))).body.result).toMatchObject({
    result_data: JSON.parse(nested(100)),
  });
  expect((await run(printing('\x1b[32mok\n'.repeat(500)))).route).toBe('completed');
});

test("a password is masked in a script's error, while its answer stays as written", async () => {
  const text = 'echo ftp://me:hunter2@files.test/; echo "no postgres://u:pw@h" >&2; exit 1';
  const report = await run(script('job.sh', text));
  expect([report.body.error, textOf(report)]).toEqual([
    'The script exited with status 1: no postgres://u:[redacted]@h',
    'ftp://me:hunter2@files.test/\n',
  ]);
});

const summary = { command: 'builtin:project-summary' };

test('project-summary describes a repository', async () => {
  const project_dir = repositoryWith({
    'README.md': '# Shop\n\n[![badge](x)](y)\n\nSells\nthings.\n\nMore.',
    'package.json': '{"name": "shop", "scripts": {"test": "vitest"}}',
    Makefile: 'CC:=cc\nbuild: a\n',
    'src/a.ts': '',
    'src/b.ts': '',
    '.gitignore': '*.log',
    'ignored.log': '',
  });
  fs.writeFileSync(path.join(project_dir, 'src/c.ts'), '');
  const report = await run(summary, { project_dir });
  expect(report.body.result).toMatchObject({
    result_data: {
      name: 'shop',
      description: 'Sells things.',
      file_count: 7,
      file_types: { '.ts': 3 },
      folders: { 'src/': 3 },
      commands: ['npm run test', 'make build'],
      git: {
        branch: 'main',
        changed_files: ['src/c.ts'],
        recent_commits: [expect.stringContaining('First commit')],
      },
    },
  });
  expect(textOf(report)).toContain('Git: main, 1 uncommitted change');
});

test('project-summary needs no git, and follows no link', async () => {
  const project_dir = folderWith({ 'lib/a.py': '', 'node_modules/x/y.js': '' });
  fs.symlinkSync(path.join(folderWith({ other: 'Private' }), 'other'), path.join(project_dir, 'README.md'));
  const { body } = await run(summary, { project_dir }, { PATH: project_dir });
  expect(body.result).toMatchObject({ result_data: { file_count: 2, description: '', git: null } });
});

test('project-summary reads files that are not UTF-8, and names them', async () => {
  const project_dir = folderWith({
    'README.md': Buffer.from('# Caf\xe9\r\n\r\nSells caf\xe9.\r\n', 'latin1'),
    Makefile: Buffer.from('# \xa9 us\nbuild: a\n', 'latin1'),
  });
  const report = await run(summary, { project_dir });
  expect(report.body.result).toMatchObject({
    result_data: {
      description: 'Sells caf\ufffd.',
      commands: ['make build'],
      not_utf8_files: ['README.md', 'Makefile'],
    },
  });
  expect(textOf(report)).toMatch(/Not UTF-8.*README.md, Makefile/);
});

test('a script that reaches its time limit still gives what it had printed', async () => {
  const { route, body } = await run(script('slow.sh', 'echo begun; sleep 60'), { timeout_seconds: 1 });
  expect([route, body.result]).toEqual(['failed', { result_text: 'begun\n', result_data: null }]);
});
