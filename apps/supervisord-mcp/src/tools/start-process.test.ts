import { expect, it } from 'vitest';
import { CRASH, serve } from '../../test/serve.js';

const programs = Object.entries({
  good: 'command=sleep 600',
  crash: `${CRASH}\nstartsecs=30\nstartretries=9`,
  loop: `${CRASH}\nstartsecs=0\nautorestart=true`,
  missing: 'command=/no/such/program',
  slow: 'command=sleep 600\nstartsecs=300',
})
  .map(([name, body]) => `[program:${name}]\nautostart=false\n${body}`)
  .join('\n');
const { call } = await serve({ programs });
const start = (name, rest) => call('start_process', { name, ...rest });

it('waits for RUNNING, and then changes nothing', async () => {
  const [{ state, pid }] = (await start('good')).data.results;
  expect(state).toBe('RUNNING');
  expect((await start('good')).message).toContain(`already RUNNING (pid ${pid})`);
});

it('reports the first crash with its cause, and tries afresh from BACKOFF', async () => {
  expect((await start('crash')).data.results).toMatchObject([
    { success: false, state: 'BACKOFF', exit_status: 4, last_output: ['no database'] },
  ]);
  expect((await start('crash')).data.results[0].last_output.length).toBeGreaterThan(1);
});

it('names a missing command', async () => {
  expect((await start('missing')).error.message).toContain('/no/such/program');
});

it('warns when the wait runs out', async () => {
  expect(await start('slow', { timeout_seconds: 1 })).toMatchObject({
    status: 'warning',
    data: { results: [{ state: 'STARTING' }] },
  });
});

it('does not take a crash loop with startsecs=0 for a start', async () => {
  // On a busy machine the first crash can come after the watch has ended, so try again.
  const attempt = async () => (await call('restart_process', { name: 'loop' })).data.results[0];
  await expect
    .poll(attempt)
    .toMatchObject({ success: false, exit_status: 4, message: expect.stringContaining('started it again') });
});
