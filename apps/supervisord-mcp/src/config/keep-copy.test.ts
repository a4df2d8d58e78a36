import fs from 'node:fs';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect } from 'vitest';
import { broken, it, program } from '../../test/serve-config.js';
import { configChanges } from './changes.js';
import { Copies } from './copies.js';
import { readFiles } from './files.js';

/** The included files of each copy, newest first. */
const copiesOf = ({ home, daemon }) =>
  [...new Copies(home, daemon.configFile).all()].map(({ files }) =>
    files.slice(1).map(({ content }) => String(content)),
  );

it.concurrent(
  'copies what came up, whoever applied it, beside a program that always failed',
  async ({ expect, serveSeen }) => {
    const served = await serveSeen(
      { 'a.conf': program('web'), 'z.conf': broken('old') },
      {},
      { transport: 'tcp' },
    );
    const { call, write, reopen, applyElsewhere } = served;
    for (const text of [program('web', 700), broken('web')]) {
      write('a.conf', text);
      await applyElsewhere();
      await call('get_system_info');
      await reopen().call('list_processes');
    }
    expect(copiesOf(served)).toEqual([
      [program('web', 700), broken('old')],
      [program('web'), broken('old')],
    ]);
  },
);

it.concurrent(
  'keeps of a partial apply only what was applied, and nothing of a failed or unfinished one',
  async ({ expect, serveSeen }) => {
    const served = await serveSeen({ 'a.conf': program('a') + program('b') });
    const { call, write, reopen } = served;
    write('a.conf', program('a', 700) + program('b', 700));
    await call('apply_config', { groups: ['a'] });
    write('a.conf', program('a', 800) + broken('b'));
    expect((await call('apply_config')).data.changed).toEqual(['a', 'b']);
    await reopen().call('list_processes');
    write('a.conf', program('a', 800) + program('b', 800, 'startsecs=300'));
    expect((await call('apply_config', { timeout_seconds: 1 })).status).toBe('warning');
    await reopen().call('list_processes');
    expect(copiesOf(served)).toEqual([[program('a', 700) + program('b')], [program('a') + program('b')]]);
  },
);

it.concurrent(
  'copies after an add and a remove, and journals them with the edits',
  async ({ expect, serveSeen }) => {
    const served = await serveSeen({ 'a.conf': program('web') });
    const { call, write, runtime, home } = served;
    const startedAt = Date.now() / 1000;
    await call('add_process', { name: 'job', command: 'sleep 600' });
    await call('remove_process', { name: 'job' });
    expect(copiesOf(served).map((files) => files.length)).toEqual([1, 2]);
    write('a.conf', broken('web'));
    await call('apply_config');
    const services = await runtime.services();
    const changes = () => configChanges(services.hosts.one(), services, new AbortController().signal);
    const recent = (await changes()).filter(({ time }) => time >= startedAt);
    expect(recent.map(({ group, detail }) => `${group}: ${detail}`)).toEqual([
      'job: added by add_process',
      'job: removed by remove_process',
      'web: conf.d/a.conf edited',
      'web: changed by apply_config',
    ]);

    for (const name of fs.readdirSync(home, { recursive: true })) {
      const stats = fs.statSync(`${home}/${name}`);
      expect(stats.mode & 0o777, name).toBe(stats.isFile() ? 0o600 : 0o700);
      if (name.endsWith('.json')) fs.writeFileSync(`${home}/${name}`, '[{');
    }
    expect((await changes()).at(-1).detail).toBe('conf.d/a.conf edited');
  },
);

it.concurrent('works on without a home folder, and says so of an apply', async ({ expect, serveSeen }) => {
  const file = `${temporaryFolder()}/file`;
  fs.writeFileSync(file, '');
  const { call, write } = await serveSeen({ 'a.conf': program('web') }, { QUARTERDECK_HOME: `${file}/home` });
  expect((await call('list_processes')).status).toBe('ok');
  write('a.conf', program('web', 700));
  expect(await call('apply_config')).toMatchObject({
    status: 'warning',
    message: expect.stringMatching(/RUNNING.*: web.*No copy/),
  });
});

it('keeps ten copies, none twice, and passes over a damaged one', () => {
  const main = `${temporaryFolder()}/supervisord.conf`;
  const copies = new Copies(temporaryFolder(), main);
  for (const number of [...Array(12).keys(), 5, 5]) {
    fs.writeFileSync(main, `; ${number}`);
    copies.save(readFiles(main, {}));
  }
  const numbers = () => [...copies.all()].map(({ files }) => Number(String(files[0].content).slice(2)));
  expect(numbers()).toEqual([5, 11, 10, 9, 8, 7, 6, 4, 3, 2]);
  expect(fs.readdirSync(copies.folder)).toHaveLength(10);
  fs.truncateSync(`${copies.last().folder}/0-supervisord.conf`);
  expect(numbers()[0]).toBe(11);
});
