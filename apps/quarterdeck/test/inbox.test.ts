import { execFile } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { promisify } from 'node:util';
import { packageInfo } from '@quarterdeck/base';
import { startSimulator } from '@quarterdeck/coder-simulator';
import { cleanEnvironment, freePort, runBin, startSupervisord, temporaryFolder } from '@quarterdeck/testing';
import { expect, it, onTestFinished } from 'vitest';
import { quarterdeck } from './command.js';

/** Nothing is set up. The config file beside its `supervisord` names no daemon, and hides the machine's own. */
function unusedEnvironment(more = {}) {
  const prefix = temporaryFolder();
  fs.mkdirSync(path.join(prefix, 'bin'));
  fs.writeFileSync(path.join(prefix, 'bin/supervisord'), '', { mode: 0o755 });
  fs.writeFileSync(path.join(prefix, 'supervisord.conf'), '[supervisord]');
  return cleanEnvironment({ PATH: `${path.join(prefix, 'bin')}:${process.env.PATH}`, ...more });
}

/** Runs a printed command in a real shell. */
function runInShell(command, env) {
  const [bin] = command.split(' ');
  const program = `'${process.execPath}' '${path.join(packageInfo().root, 'dist', `${bin}.mjs`)}'`;
  return promisify(execFile)('sh', ['-c', command.replace(bin, program)], { env });
}

it('says that nothing needs you, and makes nothing, where nothing is set up', async () => {
  const env = unusedEnvironment();
  expect(await quarterdeck(env, 'inbox')).toEqual({
    status: 0,
    stdout: 'Nothing needs you in orchestrator-mcp, todo-mcp.\n',
    stderr: '',
  });
  expect(fs.existsSync(env.QUARTERDECK_HOME)).toBe(false);
  expect(await quarterdeck(env, 'inbox', 'supervisord')).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('SUPERVISORD_URL'),
  });
  expect((await quarterdeck(env, 'inbox', '--timeout', 'soon')).status).toBe(2);
});

it('lists all four servers with no service running, each item with a command that works', async () => {
  const name = "-it's$HOME";
  const daemon = await startSupervisord({
    programs: `[program:${name}]\ncommand=sh -c "printf '\\033[2Jno database\\n' >&2 && exit 4"\nstartretries=0\nstartsecs=20`,
  });
  const coder = await startSimulator({ generation: 'chats' });
  coder.seedAgent({ name: 'broke', state: 'error', minutesAgo: 10 });
  const env = unusedEnvironment({
    ...daemon.env,
    CODER_URL: coder.url,
    CODER_SESSION_TOKEN: coder.token,
  });
  const stopCoordinator = () => runBin('orchestrator-mcp', ['local', 'stop'], env);
  onTestFinished(() => Promise.all([daemon.stop(), coder.close(), stopCoordinator()]));
  await Promise.all([
    runBin('todo-mcp', ['create-todo', 'Pay\u202e rent\n$ rm -rf', '--due-date', '2020-01-01'], env),
    runBin(
      'orchestrator-mcp',
      [
        'start-agent-session',
        '--agent-name',
        'project-summary',
        '--parameters',
        '{}',
        '--project-dir',
        '/no/such/folder',
      ],
      env,
    ).then(stopCoordinator),
    expect.poll(() => daemon.mainLog()).toContain('FATAL'),
  ]);

  const { items, problems } = JSON.parse(
    (await quarterdeck(env, 'inbox', '--json', '--timeout', '60')).stdout,
  );
  expect(problems).toEqual([]);
  expect(items).toMatchObject([
    { server: 'supervisord-mcp', kind: 'process_down', subject: name },
    { server: 'coder-fleet-mcp', kind: 'agent_failed', subject: 'broke' },
    { server: 'orchestrator-mcp', kind: 'session_failed' },
    { server: 'todo-mcp', kind: 'todo_overdue', subject: '1' },
  ]);

  const { status, stdout } = await quarterdeck(env, 'inbox', '--timeout', '60');
  expect(status).toBe(0);
  expect(stdout).toMatch(/no database[^]*4 items need you\.\n$/);
  expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  const commands = [...stdout.matchAll(/^ *\$ (.*)$/gm)].map(([, command]) => command);
  const outputs = await Promise.all(commands.map((command) => runInShell(command, env)));
  expect(outputs.map((each) => each.stdout)).toEqual(
    ['no database', 'broke', items[2].subject, 'rent'].map((text) => expect.stringContaining(text)),
  );
}, 120_000);

it('follows the pages, and names a server that is away or set up by halves', async () => {
  const env = unusedEnvironment({
    SUPERVISORD_URL: `http://127.0.0.1:${await freePort()}`,
    CODER_SESSION_TOKEN: 'token-without-an-address',
  });
  const file = path.join(temporaryFolder(), 'todo.txt');
  fs.writeFileSync(file, Array.from({ length: 1001 }, (_, n) => `Task ${n} due:2020-01-01\n`).join(''));
  await runBin('todo-mcp', ['import', file], env);
  const { status, stdout } = await quarterdeck(env, 'inbox', '--json', '--timeout', '60');
  const { items, problems } = JSON.parse(stdout);
  expect(status).toBe(1);
  expect(items).toHaveLength(1001);
  expect(problems.map(({ server }) => server)).toEqual(['coder-fleet-mcp', 'supervisord-mcp']);
});

it('gives up on a server that hangs, and does not say that all is well', async () => {
  const silent = net.createServer((socket) => socket.on('error', () => undefined).resume());
  await once(silent.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void silent.close());
  const env = unusedEnvironment({ SUPERVISORD_URL: `http://127.0.0.1:${silent.address().port}` });
  const { status, stdout } = await quarterdeck(env, 'inbox', 'supervisord', '--timeout', '1');
  expect(status).toBe(1);
  expect(stdout).toMatch(/supervisord-mcp .* no answer within 1 s[^]*there may be more/);
});
