import { expect, it } from 'vitest';
import { program, serveConfig } from '../../test/serve-config.js';

const env = { TOKEN_VAULT: 'hunter-two', PLAIN: `it's "private" }` };
const idle = (name, command) => `[program:${name}]\ncommand=${command}\nautostart=false\n`;
const USER = idle('user', 'login %(ENV_TOKEN_VAULT)s --password=typed-in');

it('masks the secret variables of a daemon on this host, also in its complaints', async () => {
  const { call, write } = await serveConfig({ env, programs: USER });
  expect((await call('get_process_config', { name: 'user' })).data.configs).toMatchObject([
    { command: 'login [redacted] --password=[redacted]', applied: true, autostart: false },
  ]);
  for (const line of [
    'startsecs=%(ENV_TOKEN_VAULT)s',
    'startsecs=%s',
    'stdout_logfile=/missing/%s/x',
    'environment=A=private,oops',
    'directory=%(ENV_UNSET)s',
  ]) {
    write('bad.conf', program('bad', 1, line));
    const reply = await call('reload_config');
    expect(reply.message).toMatch(/program:bad.*bad\.conf/);
    expect(JSON.stringify(reply)).not.toMatch(/hunter|private|PLAIN/);
  }
  const stale = await call('get_process_config', { name: 'user' });
  expect(stale.message).toContain('last readable version');
  expect(stale.data.configs[0].applied).toBeUndefined();
});

it('hides a dump of the environment and learns from it, through the API alone', async () => {
  const { call } = await serveConfig(
    { env, transport: 'tcp', programs: USER + idle('whole', 'date +%s -u') + idle('cut', 'date +%.90s') },
    { SUPERVISORD_API_ONLY: 'true' },
  );
  const { data } = await call('get_process_config', { name: 'all' });
  expect(data.configs.find(({ name }) => name === 'whole').command).toMatch(/^date \+\[redacted\] .* -u$/);
  expect(JSON.stringify(data)).not.toMatch(/hunter|private|ENV_/);
});

it('tells the files from what runs', async () => {
  const { call, write } = await serveConfig({ files: { 'conf.d/a.conf': program('old') } });
  write('a.conf', program('new'));
  expect(await call('get_process_config', { name: 'new' })).toMatchObject({
    status: 'warning',
    data: { configs: [{ name: 'new', applied: false }] },
  });
  expect((await call('get_process_config', { name: 'old' })).message).toContain('no longer');
  write('a.conf', program('old', 600, 'stdout_logfile_maxbytes=2GB'));
  expect((await call('get_process_config', { name: 'old' })).error.hint).toContain('2047MB');
});
