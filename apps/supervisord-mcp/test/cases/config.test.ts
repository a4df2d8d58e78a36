import fs from 'node:fs';
import { recordingsPath } from '@quarterdeck/testing';
import { it } from '../serve-config.js';

const copyOf = recordingsPath('supervisord/cases');

it.concurrent.skipIf(!copyOf).for(['socket', 'tcp'])(
  'previews, applies and leaks nothing over %s',
  async (transport, { expect, serveConfig }) => {
    const { call, write, pids } = await serveConfig(
      { copyOf, transport, env: { API_KEY: 'made-up-key' } },
      { SUPERVISORD_API_ONLY: String(transport === 'tcp') },
    );
    await expect.poll(async () => (await pids()).keep).toBeTruthy();
    const { keep, edit, drop } = await pids();
    const changes = { added: ['fresh', 'stamp'], changed: ['edit'], removed: ['drop'] };
    write('apps.conf', fs.readFileSync(`${copyOf}/edits/good.conf`));
    const preview = await call('reload_config');
    expect(preview.data).toMatchObject(changes);
    expect(await pids()).toMatchObject({ keep, edit, drop });

    const applied = await call('apply_config');
    expect(applied).toMatchObject({ status: 'ok', data: changes });
    const after = await pids();
    expect(after.keep).toBe(keep);
    expect(after.edit).not.toBe(edit);
    expect((await call('get_process_config', { name: 'edit' })).data.configs).toMatchObject([
      { command: 'sleep 2000', applied: true },
    ]);
    const stamp = await call('get_process_config', { name: 'stamp' });
    expect(stamp.data.configs[0].command).toMatch(/^date \+\[redacted\]/);

    write('apps.conf', fs.readFileSync(`${copyOf}/edits/broken.conf`));
    const broken = await call('apply_config');
    expect(broken.error.message).toMatch(/program:keep.*apps\.conf/);
    expect(await pids()).toMatchObject({ keep, edit: after.edit, fresh: after.fresh });
    expect(JSON.stringify([preview, applied, stamp, broken])).not.toContain('made-up');
  },
);
