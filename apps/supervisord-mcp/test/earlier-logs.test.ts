import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { statusOf } from '@quarterdeck/base';
import { openServer } from '@quarterdeck/contract-suite';
import { afterAll, expect, onTestFinished } from 'vitest';
import { it } from './serve-config.js';
import { server } from '../src/server.js';
import { serve } from './serve.js';

const program = (name, text, more = '') =>
  `[program:${name}]\ncommand=sh -c "echo ${text} && exec sleep 600"\nstartsecs=0\n${more}\n`;
const pool = (name, text, count) =>
  program(name, text, `numprocs=${count}\nprocess_name=%(program_name)s_%(process_num)02d`);
const twin = (name, text) => program(name, text, 'process_name=twin');
const FIRST = {
  shrunk: pool('shrunk', 'boom', 4),
  grown: program('grown', 'boom'),
  left: twin('left', 'boom left'),
  right: twin('right', 'boom right'),
  raised: pool('raised', 'boom', 1),
  steady: program('steady', 'calm'),
  gone: program('gone', 'farewell'),
};
const SECOND = {
  ...FIRST,
  shrunk: pool('shrunk', 'calm', 2),
  grown: pool('grown', 'calm', 3),
  left: twin('left', 'calm'),
  raised: pool('raised', 'calm', 2),
};
const configOf = (programs) => Object.values(programs).join('');

const { daemon, call } = await serve({ files: { 'conf.d/all.conf': configOf(FIRST) } });
const api = openServer(server, { ...daemon.env, SUPERVISORD_API_ONLY: 'true' });
afterAll(api.close);
const search = (name, args) => call('search_logs', { pattern: 'boom', name, ...args });
const namesOf = ({ data }) => data.matches.map(({ name }) => name).sort();
async function apply(programs) {
  fs.writeFileSync(`${daemon.folder}/conf.d/all.conf`, configOf(programs));
  expect((await call('apply_config')).status).toBe('ok');
}

it('has nothing to add before an apply, also after a restart', async () => {
  await expect.poll(async () => (await search('all', { pattern: '.' })).data.matches).toHaveLength(10);
  await call('restart_process', { name: 'steady' });
  for (const route of [call, api.call]) {
    expect((await route('search_logs', { pattern: 'boom' })).status).toBe('ok');
    expect((await route('get_logs', { name: 'steady' })).status).toBe('ok');
  }
});

it('finds the matches in earlier files, also of members that are gone', async () => {
  // Another daemon's namesake, which ours did not start.
  fs.writeFileSync(`${daemon.folder}/grown-stdout---supervisor-abcd1234.log`, 'boom elsewhere\n');
  await apply(SECOND);
  const shrunk = await search('shrunk');
  expect([shrunk.status, namesOf(shrunk)]).toEqual(['ok', [0, 1, 2, 3].map((n) => `shrunk:shrunk_0${n}`)]);
  expect(namesOf(await search('shrunk_01'))).toEqual(['shrunk:shrunk_01']);
  expect((await search('grown')).data.matches).toMatchObject([
    { name: 'grown', line: 'boom', earlier_file: expect.stringContaining('/grown-stdout---supervisor-') },
  ]);
  expect(namesOf(await search('shrunk', { since: '2999-01-01' }))).toEqual([]);
});

it('points to them from get_logs', async () => {
  const { earlier_file } = (await search('shrunk_01')).data.matches[0];
  expect(await call('get_logs', { name: 'shrunk_01' })).toMatchObject({
    status: 'warning',
    message: expect.stringContaining(earlier_file),
  });
});

it('warns through the API that the logs begin at the apply', async () => {
  await call('restart_process', { name: 'raised' });
  for (const name of ['shrunk', 'grown', 'left', 'raised']) {
    for (const reply of [
      await api.call('search_logs', { pattern: 'boom', name }),
      await api.call('get_logs', { name }),
    ])
      expect(reply).toMatchObject({
        status: 'warning',
        message: expect.stringContaining('begin at the last apply'),
      });
  }
  expect((await api.call('search_logs', { pattern: 'boom', name: 'steady' })).status).toBe('ok');
});

it('blames no namesake, and says when it cannot tell', async () => {
  expect(await search('left')).toMatchObject({
    status: 'ok',
    data: { matches: [{ name: 'left:twin', line: 'boom left' }] },
  });
  expect((await search('right')).data.matches).toMatchObject([{ name: 'right:twin', line: 'boom right' }]);
  await apply({ ...SECOND, right: twin('right', 'calm'), gone: '' });
  const right = await search('right');
  expect(right.message).toContain('cannot be told');
  expect(right.data.matches.find(({ line }) => line === 'boom left')?.name).not.toBe('right:twin');
});

it("reads a removed program's files when no name is given", async () => {
  expect(namesOf(await search(undefined, { pattern: 'farewell' }))).toEqual(['gone']);
  expect(await search('steady', { pattern: 'farewell' })).toMatchObject({
    status: 'ok',
    data: { matches: [] },
  });
});

it('finds the first files of a daemon that went into the background', async () => {
  await daemon.stop();
  fs.writeFileSync(`${daemon.folder}/conf.d/all.conf`, FIRST.grown);
  execFileSync('supervisord', ['-c', daemon.configFile], { stdio: 'ignore' });

  onTestFinished(async () => {
    const pid = Number(fs.readFileSync(`${daemon.folder}/s.pid`, 'utf8'));
    process.kill(pid);
    await expect.poll(() => statusOf(pid)?.isZombie ?? true).toBe(true);
  });
  await expect.poll(async () => (await search('grown')).data?.matches).toHaveLength(1);
  await apply({ grown: SECOND.grown });
  expect(await search('grown')).toMatchObject({
    message: expect.not.stringContaining('cannot be told'),
    data: { matches: [{ line: 'boom' }] },
  });
});

it('says that AUTO logs begin where the daemon restarted', async ({ serveConfig }) => {
  const { call, daemon } = await serveConfig({ programs: '[program:web]\ncommand=sleep 600\nstartsecs=0' });
  expect((await call('search_logs', { pattern: 'boom' })).status).toBe('ok');
  await daemon.stop();
  await daemon.start();
  await call('wait_for_process', { name: 'web' });
  for (const reply of [
    await call('search_logs', { pattern: 'boom', since: '1h' }),
    await call('get_logs', { name: 'web' }),
  ])
    expect(reply).toMatchObject({
      status: 'warning',
      message: expect.stringContaining('when the daemon restarted'),
    });
});
