import fs from 'node:fs';
import { openServer } from '@quarterdeck/contract-suite';
import { afterAll, beforeEach, describe, expect, it } from 'vitest';
import { server } from '../src/server.js';
import { serve } from './serve.js';

const { daemon, call: callAnyhow } = await serve({
  // Nine hours east of UTC, so that a time without a zone cannot pass for the server's.
  env: { TZ: 'JST-9' },
  programs: `[program:up]\ncommand=sleep 600\nstartsecs=0
[program:job]\ncommand=true\nautostart=false\nnumprocs=2\nprocess_name=job%(process_num)d`,
});
await callAnyhow('wait_for_process', { name: 'up' });
const files = fs.readdirSync(daemon.folder).filter((name) => /^job\d-std/.test(name));
const pathOf = (log) => `${daemon.folder}/${files.find((name) => name.startsWith(log))}`;
const write = (log, lines) => fs.writeFileSync(pathOf(log), lines.map((line) => `${line}\n`).join(''));
const now = Date.now();
const ago = (minutes, text) =>
  `${new Date(now + (540 - minutes) * 60_000).toISOString().slice(0, 19).replace('T', ' ')} ${text}`;

beforeEach(() => files.forEach((name) => write(name, [])));

describe.each([true, false])('with SUPERVISORD_API_ONLY=%s', (isApiOnly) => {
  const { call, close } = openServer(server, { ...daemon.env, SUPERVISORD_API_ONLY: String(isApiOnly) });
  afterAll(close);
  const logs = (args) => call('get_logs', { name: 'job0', ...args });
  const search = (pattern, args) => call('search_logs', { pattern, name: 'job0', context: 0, ...args });
  const warning = (text) => ({ status: 'warning', message: expect.stringContaining(text) });

  it('gives the lines since a time, each undated one with the line before it', async () => {
    const recent = [ago(30, 'new boom'), '  new boom frame', ago(5, 'calm')];
    write('job0-stdout', [ago(90, 'old boom'), '  old boom frame', ...recent]);
    expect(await logs({ since: '1h' })).toMatchObject({ status: 'ok', data: { lines: recent } });
    const { status, data } = await search('boom', { since: '1h' });
    expect([status, data.matches.map(({ line }) => line)]).toEqual(['ok', [recent[1], recent[0]]]);
    expect(await logs({ since: '1m' })).toMatchObject({ status: 'ok', data: { lines: [] } });
    expect((await logs({ since: 'lately' })).error.code).toBe('invalid_input');
  });

  it('stops reading once it is past since, but not at one stray old line', async () => {
    write('job0-stdout', [
      ...Array(50_000).fill(ago(90, 'boom')),
      ago(9, 'boom'),
      ago(999, 'boom'),
      ago(5, 'boom'),
    ]);
    const { status, data } = await search('boom', { since: '1h', scan_mb: 1 });
    expect([status, data.matches.length]).toEqual(['ok', 2]);
    expect(data.scanned_bytes).toBeLessThan(2000);
  });

  if (!isApiOnly)
    it("says when a program's times are in another zone", async () => {
      write('job0-stdout', [`${new Date().toISOString().slice(0, 19)} boom`]);
      const changedAt =
        Date.parse(`${fs.readFileSync(pathOf('job0-stdout'), 'utf8').slice(0, 19)}Z`) / 1000 + 0.5;
      fs.utimesSync(pathOf('job0-stdout'), changedAt, changedAt);
      expect(await logs({ since: '1h' })).toMatchObject(warning('-9 h off'));
    });

  it('says when there are no times to go by', async () => {
    write('job0-stdout', ['boom']);
    expect(await logs({ since: '1h' })).toMatchObject({
      ...warning('no times to go by'),
      data: { lines: ['boom'] },
    });
    expect(await search('boom', { since: '1h' })).toMatchObject({
      ...warning('no times to go by'),
      data: { matches: [{}] },
    });
    fs.utimesSync(pathOf('job0-stdout'), 0, now / 1000 - 7200);
    expect(await logs({ since: '1h' })).toMatchObject(
      isApiOnly ? warning('no times to go by') : { status: 'ok', data: { lines: [] } },
    );
  });

  it('does not silently date a last traceback by an old line', async () => {
    write('job0-stdout', [ago(90, 'started'), 'KeyError: 7']);
    expect(await search('KeyError', { since: '1h' })).toMatchObject(warning('may be newer'));
    expect((await search('absent', { since: '1h' })).status).toBe('ok');
  });

  it('goes on from its cursor, where since no longer applies', async () => {
    write('job0-stdout', [ago(90, 'old')]);
    const { cursor } = (await logs({ since: '1h' })).data;
    fs.appendFileSync(pathOf('job0-stdout'), 'next\n');
    expect(await logs({ since: '1h', cursor })).toMatchObject({ status: 'ok', data: { lines: ['next'] } });
  });

  it("applies since to the daemon's own log", async () => {
    const own = { name: undefined, daemon: true };
    expect((await search('spawned', { ...own, since: '1h' })).data.matches).toHaveLength(1);
    expect(await logs({ ...own, since: '2999-01-01' })).toMatchObject({ status: 'ok', data: { lines: [] } });
  });

  it('points to stderr where only that has lines', async () => {
    expect((await logs()).status).toBe('ok');
    write('job0-stderr', ['boom']);
    for (const name of ['job0', 'job']) expect(await logs({ name })).toMatchObject(warning('stderr: true'));
  });

  it("merges a group's logs by time, and pages through them", async () => {
    write('job0-stdout', [ago(90, 'a'), ago(20, 'c'), '  frame']);
    write('job1-stdout', [ago(30, 'b'), ago(20, 'd')]);
    const merged = [
      `job:job0 | ${ago(90, 'a')}`,
      `job:job1 | ${ago(30, 'b')}`,
      `job:job1 | ${ago(20, 'd')}`,
      `job:job0 | ${ago(20, 'c')}`,
      'job:job0 |   frame',
    ];
    expect(await logs({ name: 'job' })).toMatchObject({
      status: 'ok',
      data: { name: 'job', stream: 'stdout', lines: merged },
    });
    expect((await logs({ name: 'job*', since: '1h' })).data.lines).toEqual(merged.slice(1));
    expect((await logs({ name: 'job', lines: 2, offset: 1 })).data).toMatchObject({
      lines: merged.slice(2, 4),
      next_offset: 3,
    });
  });

  it('gives each member its share where lines have no times', async () => {
    write('job0-stdout', ['a', 'b', 'c']);
    write('job1-stdout', ['x', 'y', 'z']);
    const { data, message } = await logs({ name: 'job', lines: 4 });
    expect(data.lines).toEqual(['job:job0 | b', 'job:job0 | c', 'job:job1 | y', 'job:job1 | z']);
    expect(message).toContain('one process after another');
    expect((await logs({ name: 'job', cursor: (await logs()).data.cursor })).error.code).toBe(
      'invalid_input',
    );
  });
});

it('does not merge the logs of several hosts', async () => {
  const { call, close } = openServer(server, { SUPERVISORD_HOSTS: `a=${daemon.url},b=${daemon.url}` });
  expect((await call('get_logs', { name: 'job' }).finally(close)).error.code).toBe('ambiguous');
});
