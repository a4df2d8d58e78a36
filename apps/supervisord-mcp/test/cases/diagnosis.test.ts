import { recordingsPath } from '@quarterdeck/testing';
import { describe, expect, it } from 'vitest';
import { serve } from '../serve.js';

const copyOf = recordingsPath('supervisord/cases');

describe.skipIf(!copyOf)('crash loops', async () => {
  const { daemon, call, until } = copyOf
    ? await serve({ copyOf, transport: 'tcp', env: { API_KEY: 'made-up-key' } })
    : {};
  const diagnose = async (name) => (await call('diagnose_process', { name })).data;

  it('gives the true cause of a crash, also when a restart fails', async () => {
    await until('crash', 'FATAL');
    expect(await diagnose('crash')).toMatchObject({
      exit_status: 3,
      flapping: false,
      evidence: expect.arrayContaining([expect.stringContaining('cannot open settings.yml')]),
    });
    const { success, message } = await call('restart_process', { name: 'crash' });
    expect(success).toBe(false);
    expect(message).toMatch(/status 3.*cannot open settings\.yml/);
  });

  it('flags flapping from the second exit on', async () => {
    await expect
      .poll(() => daemon.mainLog().match(/exited: flap /g)?.length ?? 0, { timeout: 25_000 })
      .toBeGreaterThan(1);
    const found = await diagnose('flap');
    expect(found).toMatchObject({
      flapping: true,
      exit_status: 7,
      evidence: expect.arrayContaining(['stderr: lost the database connection']),
    });
    expect(found.verdict).toMatch(/about every [34] s/);
    expect((await diagnose()).diagnoses.flatMap(({ name, alike = [] }) => [name, ...alike]).sort()).toEqual([
      'crash',
      'flap',
      'shop:mailer',
    ]);
  });
});
