import { expect, it } from 'vitest';
import { serve } from '../../test/serve.js';

const { call } = await serve({
  programs: '[program:lost]\ncommand=sleep 600\ndirectory=/nowhere\nautostart=false\nstartretries=0',
});

it('quotes why a child was not spawned', async () => {
  expect((await call('start_process', { name: 'lost' })).message).toContain("couldn't chdir to /nowhere");
});
