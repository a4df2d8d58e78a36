import fs from 'node:fs';
import { expect, onTestFinished, vi } from 'vitest';
import { broken, it, program } from '../../test/serve-config.js';

it.concurrent(
  'undoes a failed apply, keeps the bad file where no include finds it, and does so once',
  async ({ expect, serveSeen }) => {
    const good = Buffer.from(`; für Zoë\r\n${program('web').replaceAll('\n', '\r\n')}`);
    const served = await serveSeen({ 'web.conf': good, 'db.conf': program('db') });
    const { call, daemon, write, folder, pids, before, reopen } = served;
    fs.writeFileSync(daemon.configFile, fs.readFileSync(daemon.configFile, 'utf8').replace('*.conf', '*'));
    await call('list_processes');
    const kept = [];
    for (const bad of [broken('web'), `${broken('web')}; again`]) {
      write('web.conf', bad);
      expect((await call('apply_config')).error.hint).toContain('call rollback_config');
      const { status, data } = await reopen().call('rollback_config');
      expect([status, data.changed, data.pending]).toEqual(['ok', ['web'], []]);
      kept.push(data.files[0].kept_as);
    }
    expect(fs.readFileSync(`${folder}/web.conf`)).toEqual(good);
    expect(kept.map((file) => fs.readFileSync(file, 'utf8'))).toEqual([
      broken('web'),
      `${broken('web')}; again`,
    ]);
    expect(await pids()).toEqual({ db: before.db, web: expect.any(Number) });
    expect(await call('rollback_config')).toMatchObject({
      status: 'warning',
      data: { changed: [], files: [] },
    });
  },
);

it.concurrent(
  'restores rejected, deleted and linked files with their modes, and sets new ones aside',
  async ({ expect, serveSeen }) => {
    const { call, daemon, write, read, folder, pids, before } = await serveSeen({
      'a.conf': program('a'),
      'b.conf': program('b'),
      'c.conf': program('c'),
    });
    const target = `${daemon.folder}/c.real`;
    const owner = process.getuid() === 0 ? 1234 : process.getuid();
    fs.renameSync(`${folder}/c.conf`, target);
    fs.symlinkSync('../c.real', `${folder}/c.conf`);
    fs.chmodSync(`${folder}/b.conf`, 0o640);
    fs.chownSync(`${folder}/a.conf`, owner, -1);
    await call('list_processes');
    write('a.conf', 'nonsense');
    fs.chmodSync(`${folder}/a.conf`, 0o660);
    fs.rmSync(`${folder}/b.conf`);
    write('c.conf', program('c', 700));
    write('d.conf', program('d'));
    expect((await call('apply_config')).error.hint).toContain('call rollback_config');

    const { status, data } = await call('rollback_config');
    expect(status).toBe('ok');
    expect(
      data.files.map(({ file, action, kept_as }) => [
        file,
        action,
        kept_as && fs.readFileSync(kept_as, 'utf8'),
      ]),
    ).toEqual([
      [`${folder}/a.conf`, 'restored', 'nonsense'],
      [`${folder}/b.conf`, 'restored', undefined],
      [target, 'restored', program('c', 700)],
      [`${folder}/d.conf`, 'set_aside', program('d')],
    ]);
    expect(['a', 'b', 'c'].map((name) => read(`${name}.conf`))).toEqual(
      ['a', 'b', 'c'].map((name) => program(name)),
    );
    expect(fs.statSync(`${folder}/a.conf`)).toMatchObject({ mode: 0o100660, uid: owner });
    expect(fs.statSync(`${folder}/b.conf`).mode).toBe(0o100640);
    expect(fs.readlinkSync(`${folder}/c.conf`)).toBe('../c.real');
    expect(await pids()).toEqual(before);
  },
);

it.concurrent(
  'goes back one version only if the last apply came up and then failed, and then stays there',
  async ({ expect, serveSeen }) => {
    const { call, write, read, reopen, pids } = await serveSeen({ 'a.conf': program('web') });
    for (const seconds of [700, 800]) {
      write('a.conf', program('web', seconds, 'autorestart=false'));
      await call('apply_config');
    }
    expect(await call('rollback_config')).toMatchObject({
      status: 'warning',
      data: { changed: [], files: [] },
    });
    write('a.conf', `${read('a.conf')}; is it well?`);
    await call('list_processes');
    write('a.conf', broken('web'));
    await call('apply_config');
    expect((await call('rollback_config')).status).toBe('ok');
    process.kill((await pids()).web);
    await expect.poll(pids).toEqual({ web: null });
    expect(await call('rollback_config')).toMatchObject({ status: 'ok', data: { changed: ['web'] } });
    for (const args of [{}, { groups: ['web'] }])
      expect((await reopen().call('rollback_config', args)).message).toContain('A rollback put it there');
    expect(read('a.conf')).toBe(program('web', 700, 'autorestart=false'));
  },
);

it.concurrent("takes back only the named group's section of a shared file", async ({ expect, serveSeen }) => {
  const { call, write, read, pids, before } = await serveSeen({ 'a.conf': program('web') + program('db') });
  write('a.conf', `${broken('web')}\n; faster\n${program('db', 700)}`);
  await call('apply_config', { groups: ['web'] });
  expect((await call('rollback_config', { groups: ['wbe'] })).error.code).toBe('not_found');
  const { message, data } = await call('rollback_config', { groups: ['web'] });
  expect(message).toContain('the other edits there remain');
  expect(data).toMatchObject({ changed: ['web'], pending: ['db'] });
  expect(read('a.conf')).toBe(`${program('web')}; faster\n${program('db', 700)}`);
  expect((await pids()).db).toBe(before.db);
});

it.concurrent('says why there is nothing to go back to', async ({ expect, serveSeen }) => {
  const { call, write, reopen, home } = await serveSeen({ 'a.conf': program('web') });
  expect((await call('rollback_config')).message).toContain('no earlier good version');
  write('a.conf', broken('web'));
  const off = reopen({ SUPERVISORD_EDIT_CONFIG: 'false' });
  expect((await off.call('apply_config')).error.hint).toContain('SUPERVISORD_EDIT_CONFIG=true');
  expect((await off.call('rollback_config')).error.hint).toContain('SUPERVISORD_EDIT_CONFIG=true');
  expect((await reopen({ SUPERVISORD_API_ONLY: 'true' }).call('rollback_config')).message).toContain(
    'API_ONLY',
  );

  fs.rmSync(home, { recursive: true });
  write('a.conf', `${broken('web')}priority=1`);
  expect((await call('apply_config')).error.hint).not.toContain('rollback');
  expect((await reopen().call('rollback_config')).message).toContain('no good copy');
});

it.concurrent.for(['', 'stdout_logfile_maxbytes=2GB'])(
  'undoes a named log file, which the daemon sees as no change (%s)',
  async (more, { expect, serveSeen }) => {
    const { call, write, folder, pids } = await serveSeen({ 'a.conf': program('web', 600, more) });
    write('a.conf', program('web', 600, `${more}\nstdout_logfile=${folder}`));
    expect((await call('apply_config')).success).toBe(false);
    expect(await call('rollback_config')).toMatchObject({ status: 'ok', data: { changed: ['web'] } });
    expect(await pids()).toEqual({ web: expect.any(Number) });
  },
);

it.concurrent(
  'brings back a removed program that is asked for by name, and takes no start for a failure',
  async ({ expect, serveSeen }) => {
    const { call, write, folder, pids } = await serveSeen({
      'a.conf': program('web'),
      'db.conf': program('db'),
    });
    fs.rmSync(`${folder}/db.conf`);
    await call('apply_config');
    expect((await call('rollback_config', { groups: ['db'] })).data.added).toEqual(['db']);

    write('a.conf', program('web').replace('startsecs=0', 'startsecs=2'));
    await call('apply_config');
    const { web } = await pids();
    const restart = call('restart_process', { name: 'web' });
    await expect.poll(pids).toSatisfy((now) => now.web && now.web !== web);
    expect((await call('rollback_config')).message).toContain('which has not failed');
    await restart;
  },
);

it.concurrent(
  "undoes the whole of a failed apply, but not someone else's sound change before it",
  async ({ expect, serveSeen }) => {
    const names = ['a', 'b', 'c', 'other'];
    const { call, write, applyElsewhere } = await serveSeen(
      Object.fromEntries(names.map((name) => [`${name}.conf`, program(name)])),
    );
    write('other.conf', program('other', 700));
    await applyElsewhere();
    write('a.conf', program('a', 700));
    write('b.conf', broken('b'));
    write('c.conf', program('c', 700));
    expect((await call('apply_config')).data).toMatchObject({ changed: ['a', 'b'], pending: ['c'] });
    expect((await call('rollback_config')).data.changed).toEqual(['a', 'b']);
  },
);

it.concurrent(
  'goes back after one crash that autorestart has mended, and names the copy once the daemon is down',
  async ({ expect, serveSeen }) => {
    const { call, write, read, pids, daemon } = await serveSeen({ 'a.conf': program('web') });
    write('a.conf', program('web', 700));
    await call('apply_config');
    const { web } = await pids();
    process.kill(web);
    await expect.poll(pids).toSatisfy((now) => now.web && now.web !== web);
    await call('rollback_config');
    expect(read('a.conf')).toBe(program('web'));
    await daemon.stop();
    const [folder] = /\S+\/copies\/[\w-]+/.exec((await call('rollback_config')).error.hint);
    expect(fs.readFileSync(`${folder}/1-a.conf`, 'utf8')).toBe(program('web'));
  },
);

it.concurrent(
  'says when only an unapplied edit was taken back, and goes on back while each version fails',
  async ({ expect, serveSeen }) => {
    const version = (seconds) => program('web', seconds, 'autorestart=false');
    const { call, write, read, pids } = await serveSeen({ 'a.conf': version(600) });
    const crash = async () => {
      process.kill((await pids()).web);
      await expect.poll(pids).toEqual({ web: null });
    };
    for (const seconds of [700, 800]) {
      write('a.conf', version(seconds));
      await call('apply_config');
    }
    await crash();
    write('a.conf', 'nonsense');
    expect(await call('rollback_config')).toMatchObject({
      status: 'warning',
      message: expect.stringContaining('Call rollback_config again'),
    });
    await call('rollback_config');
    await crash();
    await call('rollback_config');
    expect(read('a.conf')).toBe(version(600));
  },
);

it.concurrent(
  'does not go further at a retry for a group that was stopped before',
  async ({ expect, serveSeen }) => {
    const { call, write, read } = await serveSeen({ 'a.conf': program('web'), 'b.conf': program('b') });
    write('b.conf', program('b', 700));
    await call('apply_config');
    await call('stop_process', { name: 'b' });
    write('a.conf', broken('web'));
    await call('apply_config');
    expect((await call('rollback_config')).data.changed).toEqual(['web']);
    expect(await call('rollback_config')).toMatchObject({ status: 'warning', data: { changed: [] } });
    expect(read('b.conf')).toBe(program('b', 700));
  },
);

it.concurrent(
  'keeps what someone else applies while another group is broken',
  async ({ expect, serveSeen }) => {
    const { call, write, applyElsewhere } = await serveSeen({
      'a.conf': program('web'),
      'b.conf': program('b'),
    });
    write('a.conf', broken('web'));
    await call('apply_config');
    write('b.conf', program('b', 700));
    await applyElsewhere();
    expect((await call('rollback_config')).data.changed).toEqual(['web']);
  },
);

it('changes no file when it cannot finish', async ({ serveSeen }) => {
  const { call, daemon, write, read, files, reopen } = await serveSeen({
    'a.conf': program('web'),
    'b.conf': program('db'),
  });
  const state = () => files().map((name) => [name, read(name)]);
  write('a.conf', program('web', 700));
  write('b.conf', program('db', 700));
  write('c.conf', 'nonsense');
  const edited = state();
  expect((await reopen({ SUPERVISORD_PROTECTED: 'db' }).call('rollback_config')).error.code).toBe(
    'forbidden',
  );
  expect((await call('rollback_config', { groups: ['web'] })).message).toMatch(/undone.*c\.conf/s);

  const rename = fs.renameSync;
  const spy = vi.spyOn(fs, 'renameSync').mockImplementation((from, to) => {
    if (to.endsWith('/b.conf')) throw Object.assign(new Error('busy'), { code: 'EBUSY' });
    rename(from, to);
  });
  onTestFinished(() => spy.mockRestore());
  expect((await call('rollback_config')).message).toContain('b.conf cannot be replaced (EBUSY)');

  const main = fs.readFileSync(daemon.configFile, 'utf8');
  fs.writeFileSync(daemon.configFile, main.replace('[supervisord]', '$&\nenvironment=A=1'));
  expect((await call('rollback_config', { groups: ['web'] })).message).toContain(
    'cannot be rolled back alone',
  );
  expect(state()).toEqual(edited);
});
