import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { connect } from '@quarterdeck/contract-suite';
import { binPath, cleanEnvironment, startScriptedGemini, temporaryFolder } from '@quarterdeck/testing';
import { parse as parseToml } from 'smol-toml';
import { expect, onTestFinished, test } from 'vitest';
import { CLIENTS } from '../src/config/clients.js';
import { quarterdeck } from './command.js';
import { installation } from './installation.js';
import { startClient } from './stdio-client.js';

test.each([
  ['claude-code', '.claude.json', 'mcpServers'],
  ['claude-desktop', '.config/Claude/claude_desktop_config.json', 'mcpServers'],
  ['cursor', '.cursor/mcp.json', 'mcpServers'],
  ['vscode', '.config/Code/User/mcp.json', 'servers'],
  ['codex', '.codex/config.toml', 'mcp_servers'],
  ['gemini', '.gemini/settings.json', 'mcpServers'],
])(
  'the entry that %s gets starts a server on the same data, and holds no secret',
  async (name, file, section) => {
    const env = cleanEnvironment({
      MCP_AUTH_TOKEN: 'secret-in-shell',
      QUARTERDECK_HOME: `${temporaryFolder()}/a "b"`,
    });
    fs.writeFileSync(env.QUARTERDECK_DOTENV, 'CODER_SESSION_TOKEN=secret-in-file');
    const printed = await quarterdeck(env, 'config', name, 'todo');
    expect(printed.stderr).toContain('may not pass on: MCP_AUTH_TOKEN');
    await quarterdeck(env, 'config', name, 'todo', '--write');
    const written = fs.readFileSync(path.join(env.HOME, file), 'utf8');
    const parse = name === 'codex' ? parseToml : JSON.parse;
    expect(parse(written)).toEqual(parse(printed.stdout));
    expect(written + printed.stderr).not.toContain('secret-in');
    const { call } = await startClient({ ...parse(written)[section].todo, env: { HOME: temporaryFolder() } });
    await call('create_todo', { title: 'a' });
    expect(fs.existsSync(`${env.QUARTERDECK_HOME}/todo.db`)).toBe(true);
  },
);

// The tests of --write are about the client's file, so stand-ins describe the servers.
test("--write keeps a file's mark, line ends, mode and link, backs it up, and refuses a broken one", async () => {
  const { env, run } = installation();
  const [file, link] = ['real.json', 'mcp.json'].map((name) => path.join(env.HOME, name));
  const before = '\uFEFF{\r\n  // mine\r\n  "mcpServers": { "other": {} }\r\n}\r\n';
  fs.writeFileSync(file, before, { mode: 0o640 });
  fs.symlinkSync(file, link);
  const write = () => run('config', 'cursor', 'todo', '--write', '--file', link);
  const [, backup] = /is in (.*)\.\n/.exec((await write()).stdout);
  expect(fs.readFileSync(backup, 'utf8')).toBe(before);
  expect(fs.readFileSync(file, 'utf8')).toMatch(/^\uFEFF{\r\n {2}\/\/ mine\r\n([^\n]*\r\n)+$/);
  expect([fs.statSync(file).mode & 0o777, fs.lstatSync(link).isSymbolicLink()]).toEqual([0o640, true]);
  expect((await write()).stdout).toContain('already');

  for (const broken of [Buffer.from('{"mcpServers": '), Buffer.from('{"a": "caf\xe9"}', 'latin1')]) {
    fs.writeFileSync(file, broken);
    expect(await write()).toMatchObject({ status: 1, stderr: expect.stringContaining('left as it is') });
    expect(fs.readFileSync(file)).toEqual(broken);
  }
});

test('--write leaves another server of the same name alone, and says which flags ours loses', async () => {
  const { env, run } = installation();
  const file = path.join(env.HOME, 'mcp.json');
  const write = (...flags) => run('config', 'cursor', 'todo', '--write', '--file', file, ...flags);
  for (const todo of [{ command: 'npx', args: ['other-list'] }, { url: 'https://list.example.com/mcp' }]) {
    const before = JSON.stringify({ mcpServers: { todo } });
    fs.writeFileSync(file, before);
    expect(await write()).toMatchObject({ status: 1, stderr: expect.stringContaining('another server') });
    expect(fs.readFileSync(file, 'utf8')).toBe(before);
  }

  fs.rmSync(file);
  await write('--http');
  expect(await write('--read-only')).toMatchObject({
    status: 0,
    stdout: expect.not.stringContaining('no longer'),
  });
  expect((await write()).stdout).toContain('todo no longer has --read-only.');
});

/** Runs --write on a file that holds `before`. */
async function writeOver(before, ...args) {
  const { env, run } = installation();
  const file = path.join(env.HOME, 'settings');
  fs.writeFileSync(
    file,
    typeof before === 'string' ? before : JSON.stringify({ mcpServers: { todo: before } }),
  );
  const text = fs.readFileSync(file, 'utf8');
  const result = await run('config', ...args, 'todo', '--write', '--file', file);
  return { ...result, isUntouched: fs.readFileSync(file, 'utf8') === text };
}

test.each([
  [{ command: 'npx', args: ['-y', '@acme/todo-mcp'] }, 1],
  [{ command: 'uvx', args: ['todo-mcp'] }, 1],
  [{ command: 'node', args: ['/src/todo-mcp/build/index.js'] }, 1],
  [{ command: '/usr/local/bin/todo-mcp' }, 0],
  [{ command: 'node', args: ['/moved/dist/todo-mcp.mjs'] }, 0],
  [{ command: '/usr/bin/ssh', args: ['web1', "'/my bins/todo-mcp'"] }, 0],
])('--write over %j exits with %i, as a like name does not make it ours', async (entry, status) => {
  expect(await writeOver(entry, 'cursor')).toMatchObject({ status, isUntouched: status === 1 });
});

test('--write names all that an entry loses, and none of the values', async () => {
  const args = ['--server-url=http://me:hunter2@127.0.0.1', '-c', '/my.conf', '--home', '/old'];
  const stdio = await writeOver({ command: 'todo-mcp', args }, 'cursor');
  expect(stdio.stdout).toContain('todo no longer has --server-url, -c, its old --home.');
  expect(stdio.stdout).not.toContain('hunter2');

  const headers = { Authorization: 'Bearer ${env:MCP_AUTH_TOKEN}', 'X-Team': 'hunter2' };
  const http = await writeOver({ url: 'https://deck.example.com/mcp', headers }, 'cursor', '--http');
  expect(http.stdout).toContain('todo no longer has its old address, the header X-Team.');

  const env = { MCP_READ_ONLY: 'true' };
  expect((await writeOver({ command: 'todo-mcp', env }, 'cursor', '--http')).stdout).toContain(
    'The env of todo has no effect over HTTP: MCP_READ_ONLY.',
  );
});

test.each([
  ['command = "todo-mcp"\n[mcp_servers.todo.env]\nTZ = "UTC"', ['--http'], 'env'],
  [
    'url = "http://127.0.0.1:8004/mcp"\nbearer_token_env_var = "MCP_AUTH_TOKEN"\nhttp_headers = {}',
    [],
    'http_headers',
  ],
])('--write does not leave Codex a file that it refuses: %j', async (entry, flags, key) => {
  expect(await writeOver(`[mcp_servers.todo]\n${entry}\n`, 'codex', ...flags)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`has ${key}, which`),
    isUntouched: true,
  });
});

test("--write follows a link to a file yet to be made, keeps a file's rights, and respects a read-only one", async () => {
  const { env, run } = installation();
  const [file, link] = ['dotfiles/real.json', 'mcp.json'].map((name) => path.join(env.HOME, name));
  const write = (server) => run('config', 'cursor', server, '--write', '--file', link);
  fs.symlinkSync('dotfiles/real.json', link);
  await write('todo');
  expect([fs.lstatSync(link).isSymbolicLink(), fs.existsSync(file)]).toEqual([true, true]);

  fs.chmodSync(file, 0o666);
  if (process.getuid() === 0) fs.chownSync(file, 1234, 1234);
  const { mode, uid, gid } = fs.statSync(file);
  await write('coder-fleet');
  expect(fs.statSync(file)).toMatchObject({ mode, uid, gid });

  fs.chmodSync(file, 0o444);
  expect(await write('orchestrator')).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('read-only'),
  });
  expect(fs.readdirSync(env.HOME).filter((name) => name.endsWith('.bak'))).toHaveLength(1);
});

test('--ssh runs the server through a shell on the other side, read-only if asked', async () => {
  const folder = path.join(temporaryFolder(), "it's here");
  fs.mkdirSync(folder);
  fs.writeFileSync(`${folder}/ssh`, '#!/bin/sh\nshift 4; exec sh -c "$*"', { mode: 0o755 });
  fs.symlinkSync(binPath('todo-mcp'), `${folder}/todo-mcp`);
  const env = cleanEnvironment({ PATH: `${folder}:${process.env.PATH}` });
  const { stdout } = await quarterdeck(
    env,
    'config',
    'cursor',
    'todo',
    '--ssh',
    'ops@web1.example.com',
    '--remote-dir',
    folder,
    '--read-only',
  );
  const { toolNames } = await startClient({ ...JSON.parse(stdout).mcpServers['todo-web1-example-com'], env });
  expect(await toolNames()).toEqual(['list_todos', 'search_todos']);
});

test('--remote-dir leaves its ~ to the remote shell, also before a name with a space', async () => {
  const args = ['config', 'cursor', 'todo', '--ssh', 'web1', '--remote-dir', '~/my tools'];
  const { stdout } = await quarterdeck(cleanEnvironment(), ...args);
  expect(JSON.parse(stdout).mcpServers['todo-web1'].args.at(-1)).toBe("~/'my tools/todo-mcp'");
});

test.each([
  [['emacs'], 'claude-code'],
  [['cursor', 'nope'], 'Choose from'],
  [['cursor', '--http', '--read-only'], 'up --read-only'],
  [['cursor', '--http', '--ssh', 'a'], 'Choose one'],
  [['cursor', '--ssh', '-v'], 'no host'],
  [['cursor', '--ssh', 'ops@web1:2222'], 'ssh config'],
  [['cursor', '--remote-dir', '/opt'], 'Add --ssh'],
  [['gemini', 'todo', '--ssh', 'a', '--remote-dir', '/opt/$x'], 'for a variable'],
  [['opencode', 'todo', '--ssh', 'a', '--remote-dir', '/opt/{env:X}'], 'for a variable'],
  [['claude-desktop', '--http'], 'no HTTP server'],
  [['claude-desktop', '--project'], 'no file for a project'],
])('refuses %j', async (args, words) => {
  expect(await installation().run('config', ...args)).toEqual({
    status: 2,
    stdout: '',
    stderr: expect.stringContaining(words),
  });
});

test("a desktop client's file lies where its system keeps settings", () => {
  const env = { HOME: '/h', APPDATA: '/roaming' };
  expect(['darwin', 'win32'].map((platform) => CLIENTS.vscode.userFile(env, platform))).toEqual([
    '/h/Library/Application Support/Code/User/mcp.json',
    '/roaming/Code/User/mcp.json',
  ]);
});

test('the real Gemini CLI connects to every server from the file that we wrote, and over HTTP finds the token', async () => {
  const calls = ['mcp_todo_create_todo', 'mcp_shared_create_todo'];
  const said = [];
  const model = await startScriptedGemini(({ last }) => {
    if (last.kind === 'result') said.push(last.text);
    return said.length < calls.length
      ? { tool: calls[said.length], args: { title: 'From Gemini' } }
      : 'Done.';
  });
  onTestFinished(model.close);
  const server = await connect('todo-mcp', { transport: 'http' });
  onTestFinished(server.close);
  const env = cleanEnvironment({ HOME: model.env.HOME });
  // The CLI lists resources, which would look for a daemon on this machine.
  fs.writeFileSync(env.QUARTERDECK_DOTENV, `SUPERVISORD_URL=unix://${temporaryFolder()}/none.sock`);
  await quarterdeck(env, 'config', 'gemini', 'todo', '--http', '--write');
  // Under another name, the HTTP entry can stand beside the stdio entries, and one start of the CLI tries all.
  const file = `${model.env.HOME}/.gemini/settings.json`;
  const overHttp = fs.readFileSync(file, 'utf8').replace('"todo"', '"shared"');
  fs.writeFileSync(file, overHttp.replace(/http:\/\/127\.0\.0\.1:\d+\/mcp/, server.url));
  expect((await quarterdeck(env, 'config', 'gemini', '--write')).status).toBe(0);

  const [program, ...args] = model.command;
  const running = promisify(execFile)(program, [...args, '--yolo', '-p', 'Go'], {
    cwd: temporaryFolder(),
    env: { PATH: process.env.PATH, TMPDIR: temporaryFolder(), ...model.env, MCP_AUTH_TOKEN: server.token },
  });
  running.child.stdin.end();
  await running;
  expect(said).toEqual(calls.map(() => expect.stringContaining('Added todo 1')));
  expect(model.requests[0].tools).toEqual(
    expect.arrayContaining([
      'mcp_coder-fleet_list_agents',
      'mcp_supervisord_list_processes',
      'mcp_orchestrator_start_agent_session',
    ]),
  );
}, 240_000);

test("opencode's entry has one list for a command, and goes into the file that opencode prefers", async () => {
  const env = cleanEnvironment({ XDG_CONFIG_HOME: temporaryFolder() });
  const file = path.join(env.XDG_CONFIG_HOME, 'opencode/opencode.json');
  const write = (...flags) => quarterdeck(env, 'config', 'opencode', 'todo', '--write', ...flags);
  await write('--read-only');
  const written = fs.readFileSync(file, 'utf8');
  const { todo } = JSON.parse(written).mcp;
  expect(todo).toEqual({ type: 'local', command: expect.arrayContaining([process.execPath, '--read-only']) });
  const [command, ...args] = todo.command;
  const { toolNames } = await startClient({ command, args, env: { HOME: env.HOME } });
  expect(await toolNames()).toEqual(['list_todos', 'search_todos']);

  const own = JSON.stringify({ ...todo, enabled: true, environment: { TZ: 'UTC' } });
  fs.writeFileSync(`${file}c`, `{\n  // mine\n  "model": "a/b",\n  "mcp": { "todo": ${own} }\n}\n`);
  expect((await write()).stdout).toContain('todo no longer has --read-only.');
  expect((await write('--http')).stdout).toContain('no effect over HTTP: TZ');
  expect(JSON.parse(fs.readFileSync(`${file}c`, 'utf8').replace('// mine', '"note": "kept",'))).toEqual({
    note: 'kept',
    model: 'a/b',
    mcp: {
      todo: {
        type: 'remote',
        url: 'http://127.0.0.1:8004/mcp',
        headers: { Authorization: 'Bearer {env:MCP_AUTH_TOKEN}' },
        enabled: true,
        environment: { TZ: 'UTC' },
      },
    },
  });
  expect(fs.readFileSync(file, 'utf8')).toBe(written);
});
