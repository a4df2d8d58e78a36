import { Server } from 'node:net';
import { expect, it, onTestFinished, vi } from 'vitest';
import { listen } from './listen.js';

it('refuses an empty host, which Node would take for every address', async () => {
  const bind = vi.spyOn(Server.prototype, 'listen').mockImplementation(() => {
    throw new Error('Not in a test.');
  });
  onTestFinished(() => bind.mockRestore());
  await expect(listen(() => new Response(), { host: '', port: 0 })).rejects.toMatchObject({
    code: 'invalid_input',
  });
  expect(bind).not.toHaveBeenCalled();
});
