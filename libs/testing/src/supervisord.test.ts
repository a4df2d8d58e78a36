import fs from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { startSupervisord } from './supervisord.js';

const programs = '[program:nap]\ncommand=sleep 600\n';

it.each(['socket', 'tcp'] as const)(
  'runs a real daemon on %s, and ends its processes with it',
  async (transport) => {
    const daemon = await startSupervisord({ transport, files: { 'conf.d/nap.conf': programs } });
    onTestFinished(daemon.stop);
    await expect.poll(daemon.mainLog).toMatch(/spawned: 'nap' with pid \d+/);
    const pid = Number(/'nap' with pid (\d+)/.exec(daemon.mainLog())![1]);
    await daemon.stop();
    expect(() => process.kill(pid, 0)).toThrow('ESRCH');
  },
);

it('runs a copy of a folder, and reports a config that the daemon refuses', async () => {
  const original = await startSupervisord({ programs });
  await original.stop();
  fs.writeFileSync(original.configFile, '[supervisord]\n[program:no-command]\n');
  await expect(startSupervisord({ copyOf: original.folder })).rejects.toThrow(/does not specify a command/);
});
