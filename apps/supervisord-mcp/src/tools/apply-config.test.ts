import { vi } from 'vitest';
import { it, program } from '../../test/serve-config.js';
import { CRASH, STUBBORN } from '../../test/serve.js';

async function running(serveConfig, text, settings) {
  const served = await serveConfig({ files: { 'conf.d/a.conf': text } }, settings);
  await vi.waitUntil(async () => Object.values(await served.pids()).every(Boolean), 20_000);
  return { ...served, before: await served.pids() };
}

it.concurrent(
  'applies named groups, then the rest, and spares protected and unchanged ones',
  async ({ expect, serveConfig }) => {
    const same = program('same');
    const { call, write, pids, before } = await running(
      serveConfig,
      same + program('db') + program('web') + program('old'),
      {
        SUPERVISORD_PROTECTED: 'db',
      },
    );
    const edits = program('web', 700, 'autostart=false') + program('new');
    write('a.conf', same + program('db', 700) + edits);
    expect((await call('reload_config')).data.protected).toEqual(['db']);
    expect((await call('apply_config')).error.code).toBe('forbidden');
    expect((await call('apply_config', { groups: ['wbe'] })).error.code).toBe('not_found');
    expect((await call('apply_config', { groups: ['same'] })).message).toMatch(/^Nothing was applied/);
    expect(await pids()).toEqual(before);

    expect((await call('apply_config', { groups: ['n*'] })).data).toMatchObject({
      added: ['new'],
      changed: [],
    });
    write('a.conf', same + program('db') + edits);
    expect(await call('apply_config')).toMatchObject({
      status: 'warning',
      data: { added: [], changed: ['web'], removed: ['old'], pending: [] },
    });
    expect(await pids()).toEqual({ same: before.same, db: before.db, web: null, new: expect.any(Number) });
  },
);

it.concurrent('halts at a group that does not come up', async ({ expect, serveConfig }) => {
  const { call, write, pids, before } = await running(serveConfig, program('a') + program('b'));
  write('a.conf', `[program:a]\n${CRASH}\n${program('b', 700)}`);
  const { success, message, data } = await call('apply_config');
  expect(success).toBe(false);
  expect(message).toMatch(/status 4.*no database.*halted/);
  expect(data).toMatchObject({ changed: ['a'], pending: ['b'] });
  expect((await pids()).b).toBe(before.b);
});

it.concurrent(
  'finishes the group in hand when cancelled, and makes other changes wait',
  async ({ expect, serveConfig }) => {
    const { call, write, pids, before } = await running(serveConfig, `${STUBBORN}\n${program('next')}`);
    write('a.conf', `${STUBBORN}\nstartsecs=0\n${program('next', 700)}`);
    const controller = new AbortController();
    const options = { signal: controller.signal, progress: () => controller.abort() };
    await call('apply_config', {}, options).catch(() => undefined);
    const replies = await Promise.all([call('apply_config'), call('apply_config')]);
    expect(replies.map(({ data }) => data.changed)).toEqual([['next'], []]);
    const { deaf } = await pids();
    expect(deaf).toEqual(expect.any(Number));
    expect(deaf).not.toBe(before.deaf);
  },
);

it.concurrent('says what is under way when its time runs out', async ({ expect, serveConfig }) => {
  const slow = STUBBORN.replace('secs=2', 'secs=4');
  const { call, write, pids } = await running(serveConfig, slow);
  await expect.poll(async () => (await call('list_processes')).data.processes[0].state).toBe('RUNNING');
  write('a.conf', '');
  const [first, second] = await Promise.all(
    [1, 1].map((timeout_seconds) => call('apply_config', { timeout_seconds })),
  );
  expect(first).toMatchObject({ status: 'warning', message: expect.stringContaining('under way') });
  expect(second.error.code).toBe('conflict');
  await expect.poll(pids, { timeout: 20_000 }).toEqual({});
});
