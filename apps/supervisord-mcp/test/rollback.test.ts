import fs from 'node:fs';
import { runBin, startBin } from '@quarterdeck/testing';
import { expect, it, onTestFinished } from 'vitest';
import { Copies } from '../src/config/copies.js';
import { broken, program, serveConfig } from './serve-config.js';

const serve = () =>
  serveConfig({ files: { 'conf.d/a.conf': program('web') } }, { SUPERVISORD_EDIT_CONFIG: 'true' });

it('rolls back from the command line, where each verb is a new process', async () => {
  const { env, write, read, daemon } = await serve();
  await expect.poll(daemon.mainLog).toContain('spawned');
  await runBin('supervisord-mcp', ['list'], env);
  write('a.conf', broken('web'));
  expect(await runBin('supervisord-mcp', ['apply'], env)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('rollback'),
  });
  expect((await runBin('supervisord-mcp', ['rollback'], env)).status).toBe(0);
  expect(read('a.conf')).toBe(program('web'));
});

it('takes the first copy when it serves, before any call', async () => {
  const { env, home, daemon } = await serve();
  await expect.poll(daemon.mainLog).toContain('spawned');
  const { stop } = startBin('supervisord-mcp', [], env);
  onTestFinished(() => stop());
  const copies = new Copies(home, daemon.configFile);
  await expect
    .poll(() => copies.last()?.files[0].content, { timeout: 30_000 })
    .toEqual(fs.readFileSync(daemon.configFile));
});
