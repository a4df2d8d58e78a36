import { expect, it } from 'vitest';
import { startCli, TOKEN } from '../../test/sample-server.js';

const run = (line: string, env = TOKEN, isTTY = false) => startCli(line.split(' '), env, isTTY).ended;

it('makes a verb of each tool', async () => {
  const { status, stdout } = await run('say hello --max-count 5 --no-loud --tags a --tags b --json');
  expect([status, JSON.parse(stdout).data]).toEqual([
    0,
    { text: 'hello', max_count: 5, loud: false, tags: ['a', 'b'] },
  ]);
});

it.each(['-Verify it', '-v is broken', '-v', '--home is wrong', '--'])(
  'takes "%s" as the value of a flag',
  async (text) => {
    const { stdout } = await startCli(['--tools', 'echo', 'say', '--text', text, '--read-only', '--json'])
      .ended;
    expect(JSON.parse(stdout).data).toEqual({ text });
  },
);

it('prints tables in a pipe, and colours them if asked or on a terminal', async () => {
  expect((await run('restart a long-name')).stdout).toContain(
    'name       success  status  message\na          true     ok      Up.',
  );
  expect((await run('restart a', { ...TOKEN, FORCE_COLOR: '1' })).stdout).toContain('\x1b[32mok\x1b[0m');
  expect((await run('restart stuck', TOKEN, true)).stderr).toContain('\x1b[31mError: It is stuck.\x1b[0m');
});

it('shows progress on stderr', async () => {
  expect(await run('wait 0')).toEqual({
    status: 0,
    stdout: 'Warning: Call again.\n',
    stderr: '[0/2] Waiting\nStill waiting\n',
  });
});

it.each([
  ['restart stuck', 1, 'Next: Free it.'],
  ['--read-only restart a', 1, 'read-only'],
  ['echo --max-count many', 2, 'max_count'],
  ['echo a --text b', 2, 'given twice'],
  ['echo --nope', 2, 'unknown option'],
  ['echo -Verify', 2, 'put -- before it'],
  ['echo --text --read-only --json', 2, '--text=--read-only'],
  ['ehco', 2, 'Nearest: echo'],
  ['--port 1', 2, 'Add --http'],
  ['--http --port 70000', 2, '0 to 65535'],
  ['--http --no-auth --host 0.0.0.0', 2, 'loopback only'],
  ['--tools ehco', 1, 'Nearest: echo'],
])('ends "%s" with %i', async (line, status, stderr) => {
  expect(await run(line)).toMatchObject({ status, stderr: expect.stringContaining(stderr) });
});

it.each(['SAMPLE_TOKEN', 'OTHER_SERVER_TOKEN'])('masks %s in the error that stops it', async (name) => {
  const secret = 'pasted0in0the0wrong0place';
  const { stderr } = await run(`--tools ${secret}`, { ...TOKEN, [name]: secret });
  expect(stderr).toContain('[redacted]');
  expect(stderr).not.toContain(secret);
});

it('gives a setting that stops the server as a check of doctor', async () => {
  const { status, stdout } = await run('doctor --json', { MCP_READ_ONLY: 'maybe' });
  expect([status, JSON.parse(stdout).checks]).toMatchObject([1, [{ name: 'settings', status: 'error' }]]);
});

it('prints repairs in doctor, and fails only on an error', async () => {
  expect(await run('doctor')).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Repair: Update it.'),
  });
  const { status, stdout } = await run('doctor --json', { SAMPLE_TOKEN: '' });
  expect([status, JSON.parse(stdout).checks]).toMatchObject([1, [{ detail: 'SAMPLE_TOKEN is not set.' }]]);
});

it('describes itself without a secret', async () => {
  expect(JSON.parse((await run('--manifest')).stdout).backend.address).toBe('http://u:[redacted]@x');
  expect(JSON.parse((await run('--manifest', { SAMPLE_TOKEN: '' })).stdout).problem.code).toBe(
    'not_configured',
  );
});

it('answers what was piped in before stdin closed', async () => {
  const { stdin, ended } = startCli([]);
  const initialize = {
    protocolVersion: '2025-06-18',
    capabilities: {},
    clientInfo: { name: 'pipe', version: '1' },
  };
  const line = (id: number, method: string, params: unknown) =>
    JSON.stringify({ jsonrpc: '2.0', id, method, params });
  const oversized = JSON.stringify({ params: { id: 9, text: 'x'.repeat(5_000_000) }, id: 4 });
  stdin.end(
    [
      `\ufeff${line(1, 'initialize', initialize)}`,
      '',
      'noise',
      '{"id":3}',
      oversized,
      line(2, 'tools/call', { name: 'echo' }),
    ].join('\r\n'),
  );
  const { status, stdout } = await ended;
  const answers = stdout
    .trim()
    .split('\n')
    .map((text) => JSON.parse(text));
  expect(Object.fromEntries(answers.map(({ id, error }) => [id, error?.code ?? 'answered']))).toEqual({
    1: 'answered',
    2: 'answered',
    3: -32600,
    4: -32600,
    undefined: -32700,
  });
  expect(status).toBe(0);
});
