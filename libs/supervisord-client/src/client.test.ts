import fs from 'node:fs';
import { AppError } from '@quarterdeck/base';
import { HttpClient } from '@quarterdeck/http';
import { startSupervisord } from '@quarterdeck/testing';
import { afterAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { daemonLogEnd, parseAddress, parseEvents, SupervisordClient } from './index.js';

const auth = { username: 'ops', password: 'pä:ss%word' };
const programs = `[program:crash]\ncommand=sh -c "exit 3"\nstartretries=0
[program:odd]\ncommand=sleep 600\nprocess_name=<é&]]>\nautostart=false\nstartsecs=0`;

describe.each(['socket', 'tcp'])('over %s', async (transport) => {
  const daemon = await startSupervisord({ transport, auth, programs, env: { PRIVATE_NAME: 'x' } });
  const client = new SupervisordClient({ ...parseAddress(daemon.url), ...auth });
  afterAll(() => Promise.all([client.close(), daemon.stop()]));

  it('controls a process whose name is markup', async () => {
    expect((await client.request('start', ['odd:<é&]]>'])).size).toBe(0);
    expect(await client.getProcesses(['odd:<é&]]>', 'none'])).toMatchObject([
      { pid: expect.any(Number) },
      { code: 'not_found' },
    ]);
  });

  it('finds the true exit status', async () => {
    await expect
      .poll(async () => parseEvents(await daemonLogEnd(client, 65_536)))
      .toContainEqual(expect.objectContaining({ kind: 'exited', shortName: 'crash', exitStatus: 3 }));
  });

  it('explains a wrong password', async () => {
    const stranger = new SupervisordClient({ ...parseAddress(daemon.url), ...auth, password: 'no' });
    onTestFinished(() => stranger.close());
    await expect(stranger.describe()).rejects.toMatchObject({ code: 'authentication' });
  });

  it.each(['environment=A="hush",B', 'environment=A=hush%(ENV_NOPE)s', 'environment=A=hush%z', 'hush'])(
    'does not quote the rejected line %s',
    async (line) => {
      fs.mkdirSync(`${daemon.folder}/conf.d`, { recursive: true });
      fs.writeFileSync(`${daemon.folder}/conf.d/bad.conf`, `[program:bad]\ncommand=true\n${line}\n`);
      const error = await client.rereadConfig().catch((error) => error);
      fs.rmSync(`${daemon.folder}/conf.d/bad.conf`);
      expect(error.message).toContain('bad.conf');
      expect(error.message).not.toMatch(/hush|PRIVATE_NAME/);
      expect(await client.rereadConfig()).toEqual({ added: [], changed: [], removed: [] });
    },
  );

  it('reconnects after the daemon restarts', async () => {
    const { pid } = await client.describe();
    await daemon.stop();
    await expect(client.listProcesses()).rejects.toMatchObject({ code: 'unavailable' });
    await daemon.start();
    expect((await client.describe()).pid).not.toBe(pid);
    expect(await client.listProcesses()).toHaveLength(2);
  });
});

// Root may open any socket, so the refusal is injected.
it('gives the repair for a socket that it may not open', async () => {
  const spy = vi
    .spyOn(HttpClient.prototype, 'request')
    .mockRejectedValue(new AppError('forbidden', 'No.', { hint: '' }));
  onTestFinished(() => spy.mockRestore());
  await expect(
    new SupervisordClient(parseAddress('unix://closed.sock')).listProcesses(),
  ).rejects.toMatchObject({ code: 'forbidden', hint: expect.stringContaining('chmod=0770') });
});
