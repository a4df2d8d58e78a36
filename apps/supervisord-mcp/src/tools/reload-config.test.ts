import fs from 'node:fs';
import { expect, it } from 'vitest';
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
  });
  expect(message).toContain('Nothing was applied');
  expect((await status('edited')).pid).toBe(pid);
});

it('names a byte order mark, which nobody can see in the file', async () => {
  fs.writeFileSync(`${daemon.folder}/conf.d/a.conf`, `\ufeff${program('edited')}`);
  expect((await call('reload_config')).error).toMatchObject({
    message: expect.stringContaining('a.conf'),
    hint: expect.stringContaining('without a byte order mark'),
  });
});
