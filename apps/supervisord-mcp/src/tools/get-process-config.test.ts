import { LOCAL_USER } from '@quarterdeck/auth';
import { it, program } from '../../test/serve-config.js';

const env = { TOKEN_VAULT: 'hunter-two', PLAIN: `it's "private" }` };
const idle = (name, command) => `[program:${name}]\ncommand=${command}\nautostart=false\n`;
const USER = idle('user', 'login %(ENV_TOKEN_VAULT)s --password=typed-in');

it.concurrent(
  'masks the secret variables of a daemon on this host, also in its complaints',
  async ({ expect, serveConfig }) => {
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
  },
);

it.concurrent(
  'hides a dump of the environment and learns from it, through the API alone',
  async ({ expect, serveConfig }) => {
    const { call } = await serveConfig(
      { env, transport: 'tcp', programs: USER + idle('whole', 'date +%s -u') + idle('cut', 'date +%.90s') },
      { SUPERVISORD_API_ONLY: 'true' },
    );
    const { data } = await call('get_process_config', { name: 'all' });
    expect(data.configs.find(({ name }) => name === 'whole').command).toMatch(/^date \+\[redacted\] .* -u$/);
    expect(JSON.stringify(data)).not.toMatch(/hunter|private|ENV_/);
  },
);

it.concurrent('tells the files from what runs', async ({ expect, serveConfig }) => {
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

it.concurrent(
  'adds what only the file tells, in a block for each process',
  async ({ expect, serveConfig }) => {
    const pool = program(
      'job',
      600,
      'numprocs=%(ENV_JOBS)s\nprocess_name=job%(process_num)d\nautorestart=Yes',
    );
    const { runtime, folder, reopen } = await serveConfig({
      env: { JOBS: '2' },
      files: { 'conf.d/a.conf': `[group:site]\nprograms=api,job\n${program('api')}`, 'conf.d/b.conf': pool },
    });
    const { envelope, text } = await runtime.call(
      'get_process_config',
      { name: 'site' },
      { principal: LOCAL_USER },
    );
    expect(envelope.data.configs).toMatchObject([
      {
        name: 'site:api',
        autorestart: 'unexpected',
        numprocs: 1,
        file: `${folder}/a.conf`,
        section: { line: 3 },
      },
      { name: 'site:job0', autorestart: 'true', numprocs: 2, file: `${folder}/b.conf`, stopwaitsecs: 10 },
      { name: 'site:job1', section: { name: 'program:job' } },
    ]);
    expect(text).toContain('\n  command: sleep 600\n');

    const remote = await reopen({ SUPERVISORD_API_ONLY: 'true' }).call('get_process_config', {
      name: 'site:api',
    });
    expect(remote.data.configs).toMatchObject([{ numprocs: null, file: null }]);
    expect(remote.message).toContain('not known');
  },
);

it.concurrent("masks Redis's passwords", async ({ expect, serveConfig }) => {
  const { call } = await serveConfig({
    programs: idle('cache', 'redis-server --requirepass Tr0ub4dor --masterauth "two words"'),
  });
  expect((await call('get_process_config', { name: 'cache' })).data.configs[0].command).toBe(
    'redis-server --requirepass [redacted] --masterauth [redacted]',
  );
});
