import fs from 'node:fs';
import { parseAddress, SupervisordClient } from '@quarterdeck/supervisord-client';
import fc from 'fast-check';
import { it, program } from '../../test/serve-config.js';

it.concurrent('exists only with a folder', async ({ expect, serveConfig }) => {
  const { call, files } = await serveConfig({}, { SUPERVISORD_PROGRAMS_DIR: '' });
  for (const [tool, args] of [
    ['add_process', { command: 'true' }],
    ['remove_process', {}],
  ]) {
    const reply = await call(tool, { name: 'x', ...args }).catch((error) => error.toBody());
    expect(JSON.stringify(reply)).toContain('SUPERVISORD_PROGRAMS_DIR');
  }
  expect(files()).toEqual([]);
});

it.concurrent(
  'gives the daemon a command exactly, or refuses it',
  async ({ expect, serveConfig, onTestFinished }) => {
    const { call, daemon, files } = await serveConfig();
    const client = new SupervisordClient(parseAddress(daemon.url));
    onTestFinished(() => client.close());
    const awkward = fc.constantFrom(
      ...' \t;#%"\'\\=[\n\u00a0\u2028é🚀',
      ' ;',
      ' #',
      '%s',
      '%(here)s',
      '%(ENV_PATH)s',
    );
    const commands = fc.string({
      unit: fc.oneof(awkward, awkward, fc.string({ unit: 'binary', maxLength: 1 })),
    });
    await fc.assert(
      fc.asyncProperty(commands, async (command) => {
        const { success } = await call('add_process', { name: 'p', command });
        expect(success).toBe(/\S/.test(command) && !/(?!\t)\p{Cc}/u.test(command));
        if (success) {
          expect(await client.listConfigs()).toMatchObject([{ options: { command, inuse: true } }]);
          await call('remove_process', { name: 'p' });
        }
        expect(files()).toEqual([]);
      }),
      { seed: 4, numRuns: 20, examples: [['; a ; b # %(here)s %% '], ['a\n[program:b]']] },
    );
  },
);

it.concurrent(
  'starts a pool in its directory, with *.ini included, and applies nothing else',
  async ({ expect, serveConfig }) => {
    const { call, daemon, write, files, pids } = await serveConfig();
    fs.writeFileSync(
      daemon.configFile,
      fs.readFileSync(daemon.configFile, 'utf8').replace('*.conf', '*.ini'),
    );
    write('other.ini', program('other'));
    const command = 'sh -c "pwd ; date +%s ; exec sleep 600"';
    const args = {
      name: 'pool',
      command,
      directory: '/usr',
      autostart: true,
      autorestart: true,
      numprocs: 2,
    };
    expect((await call('add_process', args)).message).toContain(
      'RUNNING, not probed: pool:pool_00, pool:pool_01',
    );
    expect(files()).toEqual(['other.ini', 'quarterdeck-pool.ini']);
    expect(Object.keys(await pids())).toHaveLength(2);
    await expect
      .poll(async () => (await call('get_logs', { name: 'pool_00' })).data.lines)
      .toEqual(['/usr', expect.stringMatching(/^\d+$/)]);
  },
);

it.concurrent('takes any name that the daemon does', async ({ expect, serveConfig }) => {
  const { call, files } = await serveConfig();
  for (const name of ['all', '*', '日本語', '100%s', 'a[1', '..', 'a;b']) {
    expect((await call('add_process', { name, command: 'true' })).status, name).toBe('ok');
    expect((await call('get_process_config', { name })).data.configs).toMatchObject([{ name }]);
    expect((await call('remove_process', { name })).status).toBe('ok');
  }
  expect(files()).toEqual([]);
});

it.concurrent('leaves no file behind and overwrites none', async ({ expect, serveConfig }) => {
  const { call, daemon, write, files, folder } = await serveConfig({ programs: program('taken') });
  const refusal = async (name) => (await call('add_process', { name, command: 'true' })).error;
  write('quarterdeck-theirs.conf', '; notes');
  expect((await refusal('../up')).code).toBe('invalid_input');
  expect((await refusal('taken')).code).toBe('conflict');
  expect((await refusal('theirs')).code).toBe('conflict');
  expect((await refusal('x'.repeat(151))).code).toBe('invalid_input');
  fs.writeFileSync(daemon.configFile, fs.readFileSync(daemon.configFile, 'utf8').replace('*.conf', '*.cfg'));
  expect((await refusal('unseen')).hint).toContain('[include]');
  expect(files()).toEqual(['quarterdeck-theirs.conf']);
  expect(fs.readFileSync(`${folder}/quarterdeck-theirs.conf`, 'utf8')).toBe('; notes');
});

it.concurrent('rolls back a file that the daemon rejects', async ({ expect, serveConfig }) => {
  const ascii = { LC_ALL: 'C', PYTHONUTF8: '0', PYTHONCOERCECLOCALE: '0' };
  const { call, files } = await serveConfig({ env: ascii });
  expect((await call('add_process', { name: 'p', command: 'echo é' })).message).toMatch(
    /rejects.*deleted again/,
  );
  expect(files()).toEqual([]);
  expect((await call('reload_config')).status).toBe('ok');
});
