import fs from 'node:fs';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect } from 'vitest';
import { it } from '../../test/serve-config.js';
import { serve } from '../../test/serve.js';

const program = (name, seconds = 600) => `[program:${name}]\ncommand=sleep ${seconds}\n`;
const { call, daemon, status, until } = await serve({
  files: { 'conf.d/a.conf': program('edited') + program('gone') },
});

it('previews, and applies nothing', async () => {
  await until('gone', 'RUNNING');
  const { pid } = await status('edited');
  fs.writeFileSync(`${daemon.folder}/conf.d/a.conf`, program('edited', 700) + program('new'));
  const { data, message } = await call('reload_config');
  expect(data).toEqual({
    added: ['new'],
    changed: ['edited'],
    removed: ['gone'],
    would_stop: ['edited', 'gone'],
    differences: [{ group: 'edited', setting: 'command', old: 'sleep 600', new: 'sleep 700' }],
  });
  expect(message).toBe(
    'The files would add new; change edited; remove gone. Nothing was applied; apply_config applies it.',
  );
  expect((await status('edited')).pid).toBe(pid);
});

it('names a byte order mark, which nobody can see in the file', async () => {
  fs.writeFileSync(`${daemon.folder}/conf.d/a.conf`, `\ufeff${program('edited')}`);
  expect((await call('reload_config')).error).toMatchObject({
    message: expect.stringContaining('a.conf'),
    hint: expect.stringContaining('without a byte order mark'),
  });
});

it.concurrent(
  'compares with what runs, also after a failed apply, and shows no environment',
  async ({ expect, serveSeen }) => {
    const web = (more) => `[program:web]\nstartsecs=0\nstartretries=0\n${more}\n`;
    const { call, write, applyElsewhere } = await serveSeen({ 'a.conf': web('command=sleep 600') });
    write('a.conf', web('command=/missing --token first-one\nenvironment=A="private1"'));
    await call('apply_config');
    write('a.conf', web('command=sleep 700\nenvironment=A="private2"\nB="private3"\nautorestart=true'));
    const { data, message } = await call('reload_config');
    expect(data.differences.map((row) => [row.setting, row.old, row.new])).toEqual([
      ['command', '/missing --token [redacted]', 'sleep 700'],
      ['environment', '[redacted]', '[redacted]'],
      ['b', null, '[redacted]'],
      ['autorestart', null, 'true'],
    ]);
    expect(message).not.toContain('last seen');

    await applyElsewhere();
    write('a.conf', web('command=sleep 800'));
    expect((await call('reload_config')).message).toContain('another version may have been applied');
  },
);

it.concurrent(
  'covers every host, also beside one whose files are rejected, and says what it cannot know',
  async ({ expect, serveConfig }) => {
    const [one, two] = await Promise.all(
      [1, 2].map(() => serveConfig({ files: { 'conf.d/a.conf': program('web') } })),
    );
    one.write('a.conf', program('web', 700));
    two.write('a.conf', 'nonsense');
    const { call } = one.reopen({
      QUARTERDECK_HOME: temporaryFolder(),
      SUPERVISORD_HOSTS: `one=${one.daemon.url},two=${two.daemon.url}`,
    });
    const { status, message, data } = await call('reload_config');
    expect(status).toBe('warning');
    expect(message).toMatch(
      /^Host one: The files would change web\. .*never seen.* Host two: supervisord rejects/,
    );
    expect(data).toMatchObject({
      changed: ['web'],
      hosts: [
        { host: 'one', changed: ['web'] },
        { host: 'two', rejected: expect.stringContaining('a.conf') },
      ],
    });
    expect((await call('reload_config', { host: 'two' })).error.code).toBe('upstream');
  },
);
