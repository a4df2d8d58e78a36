import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import { openServer } from '@quarterdeck/contract-suite';
import { runCli } from '@quarterdeck/mcp-core';
import { SupervisordClient } from '@quarterdeck/supervisord-client';
import { cleanEnvironment, startBin } from '@quarterdeck/testing';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { server } from '../src/server.js';
import { followNumbers } from './follow.js';
import { serve } from './serve.js';

const idle = (name) =>
  `[program:${name}]\ncommand=true\nautostart=false\nstdout_logfile=%(here)s/${name}.log`;
const { daemon } = await serve({
  files: { 'count.sh': 'i=0; while :; do i=$((i + 1)); echo "seq $i ........"; sleep 0.02; done' },
  programs: [
    ...['huge', 'turned', 'tailed', 'late', 'leaky', 'unborn', 'paged'].map(idle),
    '[program:counter]\ncommand=sh %(here)s/count.sh\nstdout_logfile=%(here)s/counter.log',
    'stdout_logfile_maxbytes=200\nstdout_logfile_backups=90',
  ].join('\n'),
});
const pathOf = (name) => `${daemon.folder}/${name}.log`;

describe.each([true, false])('with SUPERVISORD_API_ONLY=%s', (isApiOnly) => {
  const { call, close } = openServer(server, { ...daemon.env, SUPERVISORD_API_ONLY: String(isApiOnly) });
  afterAll(close);
  const logs = (name, args) => call('get_logs', { name, ...args });

  it('follows a log that the daemon rotates', async () => {
    let turns = 0;
    const { gaps } = await followNumbers(call, 'counter', (seen) =>
      isApiOnly ? seen.gaps > 2 : ++turns > 20 && seen.numbers.length > 50,
    );
    expect(gaps > 0).toBe(isApiOnly);
  });

  it('fills a gap from a backup, or declares it', async () => {
    fs.writeFileSync(pathOf('turned'), 'one\n');
    const { cursor } = (await logs('turned')).data;
    fs.appendFileSync(pathOf('turned'), 'two\n');
    fs.renameSync(pathOf('turned'), `${pathOf('turned')}.1`);
    fs.writeFileSync(pathOf('turned'), 'three\n');
    const { lines, gap } = (await logs('turned', { cursor })).data;
    expect([lines, gap]).toEqual(isApiOnly ? [['three'], 'certain'] : [['two', 'three'], undefined]);
    expect((await logs('turned')).data.lines).toEqual(isApiOnly ? ['three'] : ['one', 'two', 'three']);
    expect((await logs('turned', { cursor: 'no.such.thing' })).error.code).toBe('invalid_input');
  });

  it('pages backwards from a cursor while the log grows and is rotated', async () => {
    const file = pathOf('paged');
    fs.rmSync(`${file}.1`, { force: true });
    fs.writeFileSync(file, 'one\ntwo\nthree\nfour\nfive\n');
    const { cursor: before, next_offset: offset } = (await logs('paged', { lines: 2 })).data;
    fs.appendFileSync(file, 'six\nsix again\n');
    const hasNewer = async (lines) => (await logs('paged', { cursor: before, lines })).data.has_newer;
    expect([await hasNewer(1), await hasNewer(2)]).toEqual([true, undefined]);
    const older = async (more) => (await logs('paged', { lines: 2, before, offset, ...more })).data;
    expect(await older()).toMatchObject({ lines: ['two', 'three'], next_offset: 4, cursor: before });
    expect(await older({ offset: 4 })).toEqual({
      name: 'paged',
      stream: 'stdout',
      lines: ['one'],
      cursor: before,
    });

    fs.renameSync(file, `${file}.1`);
    fs.writeFileSync(file, 'seven\neight\n');
    const { lines, gap } = await older();
    expect([lines, gap]).toEqual(isApiOnly ? [[], 'certain'] : [['two', 'three'], undefined]);
    const { cursor } = (await logs('paged')).data;
    expect((await older({ before: cursor, offset: 1 })).lines).toEqual(
      isApiOnly ? ['seven'] : ['six again', 'seven'],
    );
    for (const wrong of [
      { before: 'top' },
      { before, cursor },
      { before, since: '1h' },
      { before, name: 'all' },
    ])
      expect((await logs('paged', wrong)).error.code).toBe('invalid_input');
  });

  it('masks a secret that goes on after the cursor from which it pages backwards', async () => {
    const token = `ghp_${'a1B2'.repeat(9)}`;
    fs.writeFileSync(pathOf('leaky'), `start\nusing ${token.slice(0, 16)}`);
    const { cursor: before } = (await logs('leaky')).data;
    fs.appendFileSync(pathOf('leaky'), `${token.slice(16)}\n`);
    const { lines } = (await logs('leaky', { before })).data;
    expect(lines).toEqual(['start', expect.not.stringContaining('a1B2')]);
  });

  it('follows from before the file exists into its backups, but not into older ones', async () => {
    const file = pathOf('unborn');
    const writeAt = (name, text, offsetMs) => {
      fs.writeFileSync(name, text);
      fs.utimesSync(name, new Date(), new Date(Date.now() + offsetMs));
    };
    fs.rmSync(file, { force: true });
    const { cursor } = (await logs('unborn')).data;
    writeAt(`${file}.2`, 'old\n', -600_000);
    writeAt(`${file}.1`, 'one\n', 1000);
    writeAt(file, 'two\n', 1000);
    expect((await logs('unborn', { cursor })).data.lines).toEqual(isApiOnly ? ['two'] : ['one', 'two']);
  });

  it.each([1, 4])('masks a private key that is followed %i lines at a time', async (count) => {
    const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 1024 });
    const key = privateKey.export({ type: 'pkcs8', format: 'pem' });
    fs.writeFileSync(pathOf('leaky'), 'start\n');
    let { cursor } = (await logs('leaky')).data;
    fs.appendFileSync(pathOf('leaky'), `${key}done\n`);
    const seen = [];
    for (let turn = 0; turn < 30 && seen.at(-1) !== 'done'; turn++) {
      const { data } = await logs('leaky', { cursor, lines: count });
      seen.push(...data.lines);
      ({ cursor } = data);
    }
    expect(seen).toHaveLength(key.split('\n').length);
    expect(seen.filter((line) => line !== '[redacted]')).toEqual(['-----END PRIVATE KEY-----', 'done']);
  });

  it.each([
    ['db password=', 'hunter22 ok', '[redacted] ok'],
    ['db password=hun', 'ter22', '[redacted]'],
    ['db pass', 'word=hunter22', 'word=[redacted]'],
    ['password=hunter22 wor', 'king', 'king'],
    ['db password=hunter22', '\nnext', 'next'],
  ])('masks a line that is written as %j and then %j', async (first, second, shown) => {
    fs.writeFileSync(pathOf('leaky'), first);
    const { cursor } = (await logs('leaky')).data;
    fs.appendFileSync(pathOf('leaky'), `${second}\n`);
    expect((await logs('leaky', { cursor })).data.lines).toEqual([shown]);
  });

  it('reads, follows and searches beyond 2 GiB', async () => {
    fs.writeFileSync(pathOf('huge'), '');
    // The hole is one endless line, so ordinary ones fill the part that is read.
    const filler = `\n${' '.repeat(1023)}`.repeat(1200);
    fs.truncateSync(pathOf('huge'), 5 * 2 ** 30 - filler.length);
    fs.appendFileSync(pathOf('huge'), `${filler}\nfar\nend\n`);
    const { lines, cursor } = (await logs('huge', { lines: 2 })).data;
    expect(lines).toEqual(['far', 'end']);
    fs.appendFileSync(pathOf('huge'), 'more\n');
    expect((await logs('huge', { cursor })).data.lines).toEqual(['more']);
    const { data, message } = await call('search_logs', { pattern: 'far', name: 'huge', scan_mb: 1 });
    expect(data).toMatchObject({ matches: [{ after: ['end', 'more'] }], scanned_bytes: 2 ** 20 });
    expect(message).toContain('5121 covers all');
  });

  it("reads the daemon's own log", async () => {
    const { data } = await logs(undefined, { daemon: true });
    expect(data.stream).toBe('daemon');
    expect(data.lines.join('\n')).toContain('supervisord started');
    expect((await logs(undefined)).error.code).toBe('invalid_input');
    expect((await logs('huge', { daemon: true })).error.code).toBe('invalid_input');
  });
});

it.each([
  ['shorter', 'x\n'],
  ['longer', 'a much longer line\n'],
])('mixes no two files when a %s one takes over amid a read', async (_, text) => {
  const { call, close } = openServer(server, { ...daemon.env, SUPERVISORD_API_ONLY: 'true' });
  onTestFinished(close);
  fs.writeFileSync(pathOf('turned'), 'one\n');
  const { cursor } = (await call('get_logs', { name: 'turned' })).data;
  fs.appendFileSync(pathOf('turned'), 'two\n');
  const { batch } = SupervisordClient.prototype;
  const spy = vi.spyOn(SupervisordClient.prototype, 'batch').mockImplementation(function (calls, signal) {
    if (calls[0]?.[2] === '4') fs.writeFileSync(pathOf('turned'), text);
    return batch.call(this, calls, signal);
  });
  onTestFinished(() => spy.mockRestore());
  const { data } = await call('get_logs', { name: 'turned', cursor });
  expect(data).toMatchObject({ lines: [text.trim()], gap: 'certain' });
});

it('follows in the terminal, from before the file exists and across a restart', async () => {
  const output = { stdout: '', stderr: '' };
  const sink = (name) => ({ write: (text) => (output[name] += text) });
  const terminal = { stdout: sink('stdout'), stderr: sink('stderr'), env: cleanEnvironment(daemon.env) };
  const controller = new AbortController();
  const status = runCli(server, ['logs', '-f', 'late'], terminal, controller.signal);
  await expect.poll(() => output.stderr).toContain('does not exist');
  fs.writeFileSync(pathOf('late'), 'one\n');
  await expect.poll(() => output.stdout).toBe('one\n');
  fs.appendFileSync(pathOf('late'), 'two\n');
  await expect.poll(() => output.stdout).toBe('one\ntwo\n');
  output.stderr = '';
  await daemon.stop();
  await expect.poll(() => output.stderr).not.toBe('');
  fs.appendFileSync(pathOf('late'), 'three\n');
  await daemon.start();
  await expect.poll(() => output.stdout).toBe('one\ntwo\nthree\n');
  controller.abort();
  expect(await status).toBe(0);

  await runCli(server, ['search', 't.o', 'late'], terminal, new AbortController().signal);
  expect(output.stdout).toContain('late stdout- one\nlate stdout: two');
});

it('follows and searches from the bundle', async () => {
  fs.writeFileSync(pathOf('tailed'), 'one\n');
  const { output, stop } = startBin('supervisord-mcp', ['logs', 'tailed', '-f'], daemon.env);
  try {
    await expect.poll(() => output.stdout).toBe('one\n');
    fs.appendFileSync(pathOf('tailed'), 'two\n');
    await expect.poll(() => output.stdout).toBe('one\ntwo\n');
  } finally {
    await stop('SIGINT');
  }
  const search = startBin('supervisord-mcp', ['search', '^t.o$', 'tailed'], daemon.env);
  expect(await search.exited).toBe(0);
  expect(search.output.stdout).toContain('tailed stdout: two');
});
