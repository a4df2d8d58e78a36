import fs from 'node:fs';
import { runBin, startBin, temporaryFolder } from '@quarterdeck/testing';
import { vi } from 'vitest';
import { Copies } from '../src/config/copies.js';
import { broken, it, program } from './serve-config.js';

/** The bin gets a home folder of its own, so that every copy there is its work. */
async function serve(serveConfig) {
  const served = await serveConfig({ files: { 'conf.d/a.conf': program('web') } });
  const home = temporaryFolder();
  await vi.waitUntil(() => served.daemon.mainLog().includes('spawned'), 20_000);
  return {
    ...served,
    home,
    env: { ...served.daemon.env, QUARTERDECK_HOME: home, SUPERVISORD_EDIT_CONFIG: 'true' },
  };
}

it.concurrent(
  'rolls back from the command line, where each verb is a new process',
  async ({ expect, serveConfig }) => {
    const { env, write, read } = await serve(serveConfig);
    await runBin('supervisord-mcp', ['list'], env);
    write('a.conf', broken('web'));
    expect(await runBin('supervisord-mcp', ['apply'], env)).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('rollback'),
    });
    expect((await runBin('supervisord-mcp', ['rollback'], env)).status).toBe(0);
    expect(read('a.conf')).toBe(program('web'));
  },
);

it.concurrent(
  'takes the first copy when it serves, before any call',
  async ({ expect, serveConfig, onTestFinished }) => {
    const { env, home, daemon } = await serve(serveConfig);
    const { stop } = startBin('supervisord-mcp', [], env);
    onTestFinished(() => stop());
    const copies = new Copies(home, daemon.configFile);
    await expect
      .poll(() => copies.last()?.files[0].content.toString(), { timeout: 30_000 })
      .toEqual(fs.readFileSync(daemon.configFile, 'utf8'));
  },
);
