import { execFileSync, spawn } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { cleanEnvironment, runBin } from '@quarterdeck/testing';
import { expect, onTestFinished, test, vi } from 'vitest';
import { APPS } from '../src/servers.js';
import { quarterdeck } from './command.js';
import { installation } from './installation.js';

const WINDOWS_1252 = Buffer.from('SUPERVISORD_PASSWORD=pässword\n', 'latin1');

test.each(APPS)("%s's doctor refuses a .env in Windows-1252", async (bin) => {
  const env = cleanEnvironment();
  fs.writeFileSync(env.QUARTERDECK_DOTENV, WINDOWS_1252);
  expect(await runBin(bin, ['doctor'], env)).toMatchObject({
    status: 1,
    stdout: expect.stringContaining(`${env.QUARTERDECK_DOTENV} is not UTF-8`),
  });
});

test.each(['doctor', 'up', 'config cursor --write', 'secrets'])(
  '%s refuses a .env in Windows-1252',
  async (verb) => {
    const deck = installation();
    const file = deck.env.QUARTERDECK_DOTENV;
    fs.writeFileSync(file, WINDOWS_1252);
    fs.writeFileSync(path.join(deck.root, '.env.tpl'), 'A=1');
    const { status, stdout, stderr } = await deck.run(...verb.split(' '));
    expect([status, stdout + stderr]).toEqual([1, expect.stringContaining(`${file} is not UTF-8`)]);
    expect([fs.readFileSync(file), deck.starts()]).toEqual([WINDOWS_1252, []]);
  },
);

test('a server reads its settings from a named pipe, which `secrets` for that server leaves unread', async () => {
  const env = cleanEnvironment();
  const pipe = path.join(env.HOME, '.env');
  execFileSync('mkfifo', [pipe]);
  const writer = spawn('sh', ['-c', 'echo TZ=Asia/Tokyo > "$0"', pipe]);
  onTestFinished(() => void writer.kill());
  env.QUARTERDECK_DOTENV = pipe;
  expect((await quarterdeck(env, 'secrets', 'todo')).stderr).toContain('is a named pipe');
  expect((await runBin('todo-mcp', ['doctor'], env)).stdout).toContain('Asia/Tokyo');
});

/** Makes writes fail as a disk does: after the file was made. The first `spared` writes succeed. */
function failWrites(code, spared = 0) {
  const { writeFileSync } = fs;
  const write = vi.spyOn(fs, 'writeFileSync').mockImplementation((file, content, options) => {
    if (spared-- > 0) return writeFileSync(file, content, options);
    writeFileSync(file, '', options);
    throw Object.assign(new Error(code), { code, syscall: 'write' });
  });
  onTestFinished(() => write.mockRestore());
}

test.each([
  ['the backup', 0],
  ['the new content', 1],
])('a disk that fills up at %s leaves the client its file, and nothing else', async (_, spared) => {
  const deck = installation();
  const folder = path.join(deck.env.HOME, '.cursor');
  fs.mkdirSync(folder);
  fs.writeFileSync(`${folder}/mcp.json`, '{"mine": 1}');
  failWrites('ENOSPC', spared);
  expect(await deck.run('config', 'cursor', 'todo', '--write')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/mcp\.json.*the disk is full.*left as it is.*\nNext: Free some space/),
  });
  expect([fs.readdirSync(folder), fs.readFileSync(`${folder}/mcp.json`, 'utf8')]).toEqual([
    ['mcp.json'],
    '{"mine": 1}',
  ]);
});

test.each([
  ['up', 'ENOSPC', /token.*the disk is full.*\nNext: Free some space/],
  ['up', 'EROFS', /token.*read-only.*\nNext: .*QUARTERDECK_HOME/],
  ['config cursor todo --write', 'EROFS', /mcp\.json.*read-only.*\nNext: Mount it writable/],
  ['secrets', 'ENOSPC', /\.env.*the disk is full.*\nNext: Free some space/],
])('%s gives the cause and the repair of %s', async (verb, code, words) => {
  const deck = installation();
  fs.writeFileSync(path.join(deck.root, '.env.tpl'), 'A=1');
  failWrites(code);
  expect(await deck.run(...verb.split(' '))).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(words),
  });
});

test("a client's file that is not UTF-8 is refused by name", async () => {
  const deck = installation();
  const file = path.join(deck.env.HOME, 'mcp.json');
  fs.writeFileSync(file, Buffer.from('{"a": "café"}', 'latin1'));
  expect((await deck.run('config', 'cursor', 'todo', '--write', '--file', file)).stderr).toMatch(
    new RegExp(`^Error: ${file} is not UTF-8 text.*\nNext: Save it as UTF-8`),
  );
});

test.each([
  ['before the settings are read', (secret) => ['config', 'cursor', secret]],
  ['after', (secret) => ['config', 'cursor', 'todo', '--write', '--file', `/dev/null/${secret}`]],
])('a configured secret is masked in an error %s', async (_, argsWith) => {
  const deck = installation();
  fs.writeFileSync(deck.env.QUARTERDECK_DOTENV, 'CODER_SESSION_TOKEN=c0der-0123456789abcdef');
  const { stderr } = await deck.run(...argsWith('c0der-0123456789abcdef'));
  expect(stderr).toContain('[redacted]');
  expect(stderr).not.toContain('c0der');
});

test.each(['up', 'config cursor'])('%s takes no --tools, and does not ignore it', async (verb) => {
  const deck = installation();
  for (const tools of ['', ','])
    expect(await deck.run(...verb.split(' '), '--tools', tools)).toMatchObject({ status: 2, stdout: '' });
  expect(deck.starts()).toEqual([]);
});

test('an MCP_TOOLS that names no tool starts no server and writes no entry', async () => {
  const deck = installation({}, { MCP_TOOLS: ',' });
  for (const verb of ['up', 'config cursor'])
    expect(await deck.run(...verb.split(' '))).toMatchObject({
      stdout: '',
      stderr: expect.stringContaining('names no tool'),
    });
  expect(deck.starts()).toEqual([]);
});
