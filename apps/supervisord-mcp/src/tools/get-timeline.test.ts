import fs from 'node:fs';
import { openServer } from '@quarterdeck/contract-suite';
import { describe, expect, onTestFinished } from 'vitest';
import { it, program } from '../../test/serve-config.js';
import { serve } from '../../test/serve.js';
import { server } from '../server.js';

const HOUR = 3_600_000;
const stamp = (agoMs) =>
  `${new Date(Date.now() - agoMs - 5 * HOUR).toISOString().slice(0, 19).replace('T', ' ')},000`;
const idle = 'command=sleep 600\nstartsecs=0\nautostart=false';
const [rotated, namesakes, unlogged, quiet] = await Promise.all([
  serve({
    env: { TZ: 'EST5' },
    files: {
      'main.log.2': `${stamp(3 * HOUR)} WARN exited: gone (exit status 2; not expected)\n${stamp(HOUR / 2)} WARN exited: web (terminated by SIG`,
      'main.log.1': 'SEGV (core dumped); not expected)\n',
    },
    programs: `[program:web]\ncommand=sleep 600\nstartsecs=0
[program:crash]\ncommand=sh -c "exit 3"\nstartretries=1\nstartsecs=20
[program:absent]\ncommand=/no/such/program\nstartretries=0`,
  }),
  serve({ programs: ['a', 'b'].map((group) => `[program:${group}]\nprocess_name=web\n${idle}\n`).join('') }),
  serve({ programs: '[supervisord]\nlogfile=/dev/null\nlogfile_maxbytes=0' }),
  serve({ programs: '[supervisord]\nloglevel=warn\n[program:job]\ncommand=false\nstartretries=0' }),
]);
const told = ({ data }) =>
  data.events.map(({ name, kind, exit_status, signal, count }) =>
    [name, kind, exit_status ?? signal, `x${count}`].filter(Boolean).join(' '),
  );

function open(env) {
  const opened = openServer(server, env);
  onTestFinished(opened.close);
  return opened.call;
}

describe('of a daemon in another time zone', () => {
  const { call, until, daemon } = rotated;

  it('folds a crash loop, with its true status and in true time', async () => {
    await until('crash', 'FATAL');
    const reply = await call('get_timeline', { name: 'crash' });
    expect(told(reply)).toEqual([
      'supervisord daemon_started x1',
      'crash started x2',
      'crash exited 3 x2',
      'crash gave_up x1',
    ]);
    expect(Math.abs(Date.parse(reply.data.events.at(-1).time) - Date.now())).toBeLessThan(HOUR / 6);
  });

  it('says why a program could not be spawned', async () => {
    expect((await call('get_timeline', { name: 'absent' })).data.events.slice(-2)).toMatchObject([
      { name: 'absent', kind: 'spawn_failed', detail: "can't find command '/no/such/program'" },
      { name: 'absent', kind: 'gave_up' },
    ]);
  });

  it('reads rotated files, also a line that a rotation cut and a process that is gone', async () => {
    expect(told(await call('get_timeline', { since: '4h', until: '10m' }))).toEqual([
      'gone exited 2 x1',
      'web exited SIGSEGV x1',
    ]);
    expect(told(await call('get_timeline', { since: '1h', until: '10m' }))).toEqual([
      'web exited SIGSEGV x1',
    ]);
    expect(told(await call('get_timeline', { since: '4h', until: '10m', name: 'gone' }))).toEqual([
      'gone exited 2 x1',
    ]);
  });

  it('says where the log begins, and warns if the span is older', async () => {
    const { status, message, data } = await call('get_timeline', { since: '1d' });
    expect([status, data.logs[0].begins]).toEqual(['warning', data.events[0].time]);
    expect(message).toMatch(/log begins at .* is unknown: older files are gone/);
    expect((await call('get_timeline')).status).toBe('ok');
  });

  it('tells the same through the API, as far as the current file goes', async () => {
    const reply = await open({ ...daemon.env, SUPERVISORD_API_ONLY: 'true' })('get_timeline', {
      name: 'crash',
    });
    expect(reply.data.events.slice(-3)).toEqual(
      (await call('get_timeline', { name: 'crash' })).data.events.slice(-3),
    );
    expect(reply.message).toContain('log begins at');
  });

  it.each([
    [{ since: 'noon' }, 'invalid_input'],
    [{ since: '1h', until: '2h' }, 'invalid_input'],
    [{ name: 'wbe' }, 'not_found'],
  ])('refuses %j', async (input, code) => expect((await call('get_timeline', input)).error.code).toBe(code));
});

it('does not guess which of two namesakes a line means', async () => {
  await namesakes.call('start_process', { name: 'a:web' });
  await namesakes.call('restart_process', { name: 'a:web' });
  expect((await namesakes.call('get_timeline')).data.events.slice(-2)).toMatchObject([
    { name: 'web', kind: 'stopped', detail: 'one of a:web, b:web' },
    { name: 'a:web', kind: 'started' },
  ]);
});

it('merges hosts by time, and says which has no log or a log without starts', async () => {
  await quiet.until('job', 'FATAL');
  const SUPERVISORD_HOSTS = Object.entries({ rotated, unlogged, quiet })
    .map(([host, { daemon }]) => `${host}=${daemon.url}`)
    .join();
  const { status, message, data } = await open({ SUPERVISORD_HOSTS })('get_timeline');
  const times = data.events.map(({ time }) => time);
  expect([status, times]).toEqual(['warning', times.toSorted()]);
  expect(data.events).toContainEqual(expect.objectContaining({ host: 'quiet', name: 'job', exit_status: 1 }));
  expect(data.logs[1]).toEqual({ host: 'unlogged', begins: null });
  expect(message).toMatch(/Host unlogged: The daemon's log is missing.*Host quiet: .*loglevel=info/);
});

it('warns of times that a change of zone has moved', async ({ serveConfig }) => {
  const ahead = `${stamp(-10 * HOUR)} INFO stopped: old (exit status 0)\n`;
  const { call } = await serveConfig({ files: { 'main.log': ahead }, programs: program('web') });
  await call('wait_for_process', { name: 'web' });
  expect((await call('get_timeline')).message).toContain('run backwards or lie ahead');
});

it('halts in a span that is too full, and says where to go on', async () => {
  const line = `${new Date().toISOString().slice(0, 19).replace('T', ' ')},000 INFO stopped: old (exit status 0)\n`;
  fs.appendFileSync(`${namesakes.daemon.folder}/main.log`, line.repeat(40_000));
  const { message, data } = await namesakes.call('get_timeline', { since: '2d' });
  expect(message).toContain('pass that as since');
  expect(data.total_count).toBeLessThan(25_000);
});
