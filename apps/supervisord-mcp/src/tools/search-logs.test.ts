import fs from 'node:fs';
import { openServer } from '@quarterdeck/contract-suite';
import { afterAll, describe, expect, it } from 'vitest';
import { serve } from '../../test/serve.js';
import { server } from '../server.js';

const idle = (name, more = '') =>
  `[program:${name}]\ncommand=true\nautostart=false\nstdout_logfile=%(here)s/${name}.log\n${more}`;
const { daemon, call: callDirectly } = await serve({
  auth: { username: 'ops', password: 'correct-horse' },
  programs: [
    '[group:site]\nprograms=api,job',
    idle('api', 'stderr_logfile=%(here)s/api.err'),
    idle('job'),
    idle('big'),
    '[program:mute]\ncommand=sleep 600\nstdout_logfile=NONE\nstderr_logfile=NONE',
  ].join('\n'),
});
const other = await serve({ programs: idle('job'), files: { 'job.log': 'far\n' } });
const write = (name, text) => fs.writeFileSync(`${daemon.folder}/${name}`, text);
const linesOf = ({ data }) => data.matches.map(({ line }) => line);

describe.each(['true', 'false'])('with SUPERVISORD_API_ONLY=%s', (apiOnly) => {
  const { call, close } = openServer(server, { ...daemon.env, SUPERVISORD_API_ONLY: apiOnly });
  afterAll(close);
  const search = (pattern, args) => call('search_logs', { pattern, ...args });

  it('lets logs take turns, newest first, and pages', async () => {
    write('api.log', 'boom 1\ncalm\nboom 2\nlast\n');
    write('api.err', Buffer.from('\x1b[31mboom\x1b[0m caf\xe9\n', 'latin1'));
    write('job.log', 'BOOM\n');
    const first = await search('boom', { name: 'site', context: 1, limit: 2 });
    expect(first.data.matches).toEqual([
      { name: 'site:api', stream: 'stderr', line: 'boom caf\ufffd', before: [], after: [] },
      { name: 'site:api', stream: 'stdout', line: 'boom 2', before: ['calm'], after: ['last'] },
    ]);
    expect(linesOf(await search('boom', { offset: first.data.next_offset }))).toEqual(['boom 1']);
    expect(linesOf(await search('^boom$', { ignore_case: true }))).toEqual(['BOOM']);
  });

  it('orders dated lines by their time', async () => {
    write('api.log', '2030-01-01 10:00:01 hit\n');
    write('job.log', '2030-01-01T10:00:02 hit\n2030-01-01T10:00:03 hit\n');
    expect(linesOf(await search('hit')).map((line) => line[18])).toEqual(['3', '2', '1']);
  });

  it('keeps context across pages, and says how to scan more', async () => {
    const all = Array.from({ length: 1500 }, (_, index) => `${index} `.padEnd(999, '.'));
    write('big.log', `${all.join('\n')}\n`);
    const numbers = (lines) => lines.map((line) => Number.parseInt(line));
    const { data } = await search('^123[6-9] ', { name: 'big' });
    expect(data.matches.map(({ before, line, after }) => numbers([...before, line, ...after]))).toEqual([
      [1239, 1240, 1241],
      [1238],
      [1237],
      [1234, 1235, 1236],
    ]);
    const short = await search('^7 ', { name: 'big', scan_mb: 1 });
    expect(short).toMatchObject({ status: 'warning', data: { matches: [], total_bytes: 1_500_000 } });
    expect(short.message).toContain('raise scan_mb (2 covers all)');
    expect((await search('^7 ', { name: 'big', scan_mb: 2 })).data.scanned_bytes).toBe(1_500_000);
    expect((await search(' ', { name: 'big', limit: 1 })).data.scanned_bytes).toBeLessThan(300_000);
  });

  it('brings a whole stack trace, and sends no line twice', async () => {
    const frames = (count) =>
      Array.from({ length: count }, (_, n) => `  File "app.py", line ${n}, in step`.padEnd(60));
    const trace = (count) => ['Traceback (most recent call last):', ...frames(count), 'KeyError: 7'];
    const lines = ['a', 'b', ...trace(30), 'c', 'd'];
    const shown = async (pattern, context = 2) =>
      (await search(pattern, { name: 'job', context })).data.matches
        .reverse()
        .flatMap(({ before, line, after }) => [...before, line, ...after]);
    write('job.log', `${lines.join('\n')}\n`);
    expect(await shown('Traceback')).toEqual(lines.slice(0, -2));
    expect(await shown('KeyError')).toEqual(lines.slice(2));
    expect(await shown('Traceback|line 1|Error')).toEqual(lines);
    expect(await shown('KeyError', 0)).toEqual(['KeyError: 7']);
    write('job.log', `a\n${trace(300).join('\n')}\n`);
    const abridged = await shown('Traceback', 1);
    expect(abridged.at(-1)).toBe('KeyError: 7');
    expect(abridged).toContain(`… ${303 - (abridged.length - 1)} lines left out …`);
  });

  it('shows a long line around its match', async () => {
    write('job.log', `${'x'.repeat(2100)}NEEDLE${'y'.repeat(5000)}\n`);
    for (const pattern of ['NEEDLE', 'NE+DLE'])
      expect(linesOf(await search(pattern, { name: 'job' }))).toEqual([
        `…${'x'.repeat(500)}NEEDLE${'y'.repeat(1492)}…`,
      ]);
  });

  it('matches a line as a whole, however many pages it takes', async () => {
    write('big.log', `a${'x'.repeat(800_000)}NEEDLE${'x'.repeat(256 * 1024 - 4)}\n`);
    expect(await search('NEEDLE', { name: 'big' })).toMatchObject({ status: 'ok', data: { matches: [{}] } });
    expect(await search('^x', { name: 'big', scan_mb: 1 })).toMatchObject({
      status: 'ok',
      data: { matches: [] },
    });
  });

  it('says when a line is too long to be matched as a whole', async () => {
    write('big.log', `a${'x'.repeat(4.2 * 2 ** 20)}z\n`);
    const { data, message } = await search('^x|x$', { name: 'big' });
    write('big.log', '');
    expect(data.matches).toEqual([]);
    expect(message).toContain('a line longer than 4 MB was searched in parts');
  });

  it('reads backups only where it can open them', async () => {
    write('job.log.1', 'archived\n');
    expect(linesOf(await search('archived'))).toEqual(apiOnly === 'true' ? [] : ['archived']);
  });

  it('matches only what it would show', async () => {
    write('job.log', 'password=hunter2\nredis://me:swordfish@db\nsaw correct-horse\n');
    for (const guess of ['hunter', 'sword.ish', 'correct-h'])
      expect(linesOf(await search(guess))).toEqual([]);
    expect(linesOf(await search('redacted'))).toHaveLength(3);
  });

  it("searches the daemon's log, and says where none is kept", async () => {
    expect((await search('supervisord started', { daemon: true })).data.matches).toMatchObject([
      { name: 'supervisord', stream: 'daemon' },
    ]);
    expect(await search('x', { name: 'mute' })).toMatchObject({
      status: 'warning',
      message: expect.stringContaining("There is no log file for 'mute'"),
    });
  });
});

it('stops a runaway pattern, and answers meanwhile', async () => {
  const search = (pattern, args) => callDirectly('search_logs', { pattern, ...args });
  write('job.log', `${'a'.repeat(60)}!\n`);
  let isOver = false;
  const runaway = search('(a+)+$').finally(() => (isOver = true));
  expect(linesOf(await search('a!$', { name: 'job' }))).toHaveLength(1);
  expect(isOver).toBe(false);
  expect(await runaway).toMatchObject({
    error: { code: 'invalid_input' },
    message: expect.stringContaining('too long'),
  });
  expect((await search('(')).error.code).toBe('invalid_input');
});

it('labels the matches of each host', async () => {
  const { call, close } = openServer(server, {
    SUPERVISORD_HOSTS: `a=${other.daemon.url},b=${other.daemon.url}`,
  });
  const { data } = await call('search_logs', { pattern: 'f.r', name: 'job' }).finally(close);
  expect(data.matches.map(({ host }) => host)).toEqual(['a', 'b']);
});
