import fs from 'node:fs';
import { LOCAL_USER } from '@quarterdeck/auth';
import { openServer } from '@quarterdeck/contract-suite';
import { runCli } from '@quarterdeck/mcp-core';
import { cleanEnvironment } from '@quarterdeck/testing';
import fc from 'fast-check';
import { afterAll, describe, expect, it } from 'vitest';
import { server } from '../src/server.js';
import { serve } from './serve.js';

const PASSWORD = 'vqzj-wxkf;hbgm-ptyc';
const VALUE = 'Zk7Qw2Xv9Jh4Bn6Tp8Ld3Fg5';
const ADDRESS = 'postgres://u:swordfish@h/db';
/** Lines that only their shape gives away. */
const SHAPED = [
  `db password=${VALUE} ok`,
  `db password="${VALUE}" ok`,
  `at postgres://u:${VALUE}@h/db ok`,
  `got ghp_${VALUE} ok`,
  `sent Bearer ${VALUE} ok`,
];
const CONFIGURED = `signed in with ${PASSWORD} ok`;

const { daemon, call, until } = await serve({
  auth: { username: 'ops', password: PASSWORD },
  env: { DB_PASSWORD: 'swordfish' },
  programs: `[program:proof]\ncommand=sleep 600\nstartsecs=0
[program:cut]\ncommand=true\nautostart=false\nstdout_logfile=%(here)s/cut.log
[program:crash]\ncommand=sh -c "echo ${ADDRESS} && exit 4"\nstartretries=0
[program:missing]\ncommand=/no/${ADDRESS}\nstartretries=0
[program:long]\ncommand="/no/${'x'.repeat(262)} ${PASSWORD}"\nstartretries=0
[program:word]\ncommand=/opt/swordfish/db -p%(ENV_DB_PASSWORD)s %(ENV_DB_PASSWORD)s\nautostart=false`,
});
const name = 'cut';
const file = `${daemon.folder}/cut.log`;
// Files are read directly only once a running process proves that the daemon is on this host.
await call('wait_for_process', { name: 'proof' });

function reset(text) {
  fs.rmSync(`${file}.1`, { force: true });
  fs.writeFileSync(file, text);
}

function rotate(text) {
  fs.renameSync(file, `${file}.1`);
  fs.writeFileSync(file, text);
}

/** Four characters in a row count as a leak. Fewer cannot be told from ordinary text. */
function expectNoPiece(shown, secret) {
  const pieces = Array.from({ length: secret.length - 3 }, (_, start) => secret.slice(start, start + 4));
  const text = JSON.stringify(shown, (key, value) =>
    key === 'cursor' || key === 'text' ? undefined : value,
  );
  expect(pieces.filter((piece) => text.includes(piece))).toEqual([]);
}

const cutOf = (lines) =>
  fc
    .constantFrom(...lines)
    .chain((line) => fc.tuple(fc.constant(line), fc.integer({ min: 1, max: line.length - 1 })))
    .map(([line, at]) => ({
      secret: line === CONFIGURED ? PASSWORD : VALUE,
      first: line.slice(0, at),
      second: line.slice(at),
    }));

describe.each([true, false])('with SUPERVISORD_API_ONLY=%s', (isApiOnly) => {
  const env = { ...daemon.env, SUPERVISORD_API_ONLY: String(isApiOnly) };
  const { call, runtime, close } = openServer(server, env);
  afterAll(close);
  const logs = async (args) => (await call('get_logs', { name, ...args })).data;

  /** Every way of seeing the log. Each must have succeeded, or it could leak nothing. */
  async function everyView(cursor) {
    const replies = await Promise.all([
      call('get_logs', { name }),
      call('get_logs', { name, lines: 1, offset: 1 }),
      call('get_logs', { name, cursor }),
      call('search_logs', { name, pattern: 'o' }),
      call('diagnose_process', { name }),
    ]);
    expect(replies.map(({ error }) => error)).toEqual(replies.map(() => undefined));
    const resource = await runtime.resources.read(`supervisord://logs/${name}`, { principal: LOCAL_USER });
    expect(JSON.stringify(resource)).toContain('log lines');
    return [replies, JSON.stringify(resource)];
  }

  it('masks both halves of a secret, wherever a rotation cuts it', async () => {
    await fc.assert(
      fc.asyncProperty(cutOf([CONFIGURED, CONFIGURED, ...SHAPED]), async ({ secret, first, second }) => {
        reset('start\n');
        const before = (await logs()).cursor;
        fs.appendFileSync(file, first);
        expectNoPiece(await everyView(before), secret);
        const { cursor } = await logs();
        rotate(`${second}\nend of it\n`);
        const wait = await call('wait_for_process', { name, pattern: 'k', cursor, timeout_seconds: 1 });
        const views = [wait, await everyView(before), await logs({ cursor })];
        // The API cannot reach the first half, so the second must speak for itself.
        if (!isApiOnly || secret === PASSWORD) expectNoPiece(views, secret);
      }),
      { seed: 7, numRuns: 8 },
    );
  });

  it('masks both parts of a secret that a cursor cuts, and keeps the text around it', async () => {
    await fc.assert(
      fc.asyncProperty(cutOf([CONFIGURED, ...SHAPED]), async ({ secret, first, second }) => {
        reset(`start\n${'padding '.repeat(100)}${first}`);
        const older = await logs({ lines: 1 });
        fs.appendFileSync(file, `${second}\n`);
        const newer = await logs({ cursor: older.cursor });
        expectNoPiece([older, newer], secret);
        expect(older.lines[0] + newer.lines[0]).toMatch(/^(padding ){100}.*\[redacted\].* ok$/);
      }),
      { seed: 8, numRuns: 12 },
    );
  });

  it.each([
    ['the length limit of a reply', 8000 - 25, 0],
    ['the length limit of a match', 2000 - 25, 0],
    ['the length limit of evidence', 300 - 25, 0],
    ['the border of two scanned pages', 300_000, 256 * 1024 - 14],
  ])('masks a secret that lies across %s', async (_, before, after) => {
    for (const [line, secret] of [
      [CONFIGURED, PASSWORD],
      [SHAPED[2], VALUE],
    ]) {
      reset(`${'.'.repeat(before)}${line}${'.'.repeat(after)}\n`);
      expectNoPiece(await everyView(), secret);
      for (const pattern of [secret.slice(0, 4), secret.slice(-4)])
        expect((await call('search_logs', { name, pattern })).data.matches).toEqual([]);
    }
  });

  it('masks both halves while following in the terminal', async () => {
    let stdout = '';
    const terminal = {
      stdout: { write: (text) => (stdout += text) },
      stderr: { write() {} },
      env: cleanEnvironment(env),
    };
    reset(`with ${PASSWORD.slice(0, 9)}`);
    const controller = new AbortController();
    const status = runCli(server, ['logs', '-f', name], terminal, controller.signal);
    await expect.poll(() => stdout).not.toBe('');
    rotate(`${PASSWORD.slice(9)} ok\n`);
    await expect.poll(() => stdout).toContain('ok');
    controller.abort();
    await status;
    expect(stdout).toBe('with [redacted]\n[redacted] ok\n');
  });
});

it('gives a line that a rotation cut as one, where the backup can be read', async () => {
  reset('start\n');
  const { cursor } = (await call('get_logs', { name })).data;
  fs.appendFileSync(file, Buffer.from('prê').subarray(0, 3));
  rotate(Buffer.from('prêt\n').subarray(3));
  expect((await call('get_logs', { name })).data.lines).toEqual(['start', 'prêt']);
  expect((await call('search_logs', { name, pattern: 'prêt' })).data.matches).toHaveLength(1);
  expect((await call('wait_for_process', { name, pattern: 'prêt', cursor })).data.line).toBe('prêt');
});

it.each([
  ['get_logs', { name: 'crash' }],
  ['search_logs', { name: 'crash', pattern: 'postgres' }],
  ['wait_for_process', { name: 'crash', pattern: 'postgres' }],
  ['get_logs', { daemon: true }],
  ['search_logs', { daemon: true, pattern: 'postgres' }],
  ['list_processes', {}],
  ...[
    'get_process_status',
    'diagnose_process',
    'get_process_config',
    'wait_for_process',
    'start_process',
    'restart_process',
  ].flatMap((tool) => ['crash', 'missing'].map((name) => [tool, { name }])),
])("%s %j masks a URL's password", async (tool, args) => {
  await until('crash', 'FATAL');
  const reply = JSON.stringify(await call(tool, args));
  expect(reply).toContain('postgres://u:[redacted]@h');
  expect(reply).not.toContain('swordfish');
});

it('masks a spawn error before it is shortened', async () => {
  await until('long', 'FATAL');
  const reply = await call('diagnose_process', { name: 'long' });
  expect(reply.data.verdict).toContain('[redacted]');
  expectNoPiece(reply, PASSWORD);
});

it('masks an expanded variable that is an ordinary word, except in a path', async () => {
  const { data } = await call('get_process_config', { name: 'word' });
  expect(data.configs[0].command).toBe('/opt/swordfish/db -[redacted] [redacted]');
});
