import { expect, it } from 'vitest';
import { CRASH, serve } from '../../test/serve.js';

const pool = (name, rest) => `[program:${name}]\nnumprocs=3\nprocess_name=${name}%(process_num)d\n${rest}`;
const { daemon, call, status, until } = await serve({
  programs: `${pool('good', 'command=sleep 600\nstartsecs=0')}
${pool('slow', 'command=sleep 600\nstartsecs=30\nautostart=false')}
${pool('brief', 'command=sleep 1.6\nautostart=false\nautorestart=false')}
[group:pair]\nprograms=first,last
[program:first]\ncommand=sleep 600\nstartsecs=0\nautostart=false\nautorestart=false
[program:last]\ncommand=sleep 600\nstartsecs=2\nautostart=false
[group:site]\nprograms=a,b,c
[program:a]\ncommand=sleep 600\nstartsecs=0\n[program:b]\n${CRASH}\n[program:c]\ncommand=sleep 600\nstartsecs=0`,
});
const roll = (name, more, options) => call('restart_process', { name, rolling: true, ...more }, options);

it('has each member up before it stops the next, and reports progress', async () => {
  await until('good2', 'RUNNING');
  const from = daemon.mainLog().length;
  const counts = [];
  const { message } = await roll('good', {}, { progress: ({ done }) => counts.push(done) });
  expect([message, counts]).toEqual(['Restarted 3 processes.', [0, 1, 2]]);
  expect(
    daemon
      .mainLog()
      .slice(from)
      .match(/(stopped|success): good\d/g),
  ).toEqual([0, 1, 2].flatMap((index) => [`stopped: good${index}`, `success: good${index}`]));
});

it('halts at the member that fails, and names the rest', async () => {
  await until('c', 'RUNNING');
  const { pid } = await status('c');
  const { success, message, data } = await roll('site');
  expect([success, data.not_touched]).toEqual([false, ['site:c']]);
  expect(message).toMatch(/1 of 3 restarted.*'site:b' failed to start.*status 4.*Not touched: site:c\.$/);
  expect((await status('c')).pid).toBe(pid);
});

it('halts when an earlier member goes down again', async () => {
  const { success, data } = await roll('brief');
  expect([success, data.results[0].success]).toEqual([false, false]);
  expect(data.not_touched).toContain('brief:brief2');
});

it('halts when the time runs out', async () => {
  expect(await roll('slow', { timeout_seconds: 1 })).toMatchObject({
    status: 'warning',
    data: { not_touched: ['slow:slow1', 'slow:slow2'] },
  });
});

it('fails when an earlier member goes down while the last one starts', async () => {
  const rolling = roll('pair');
  await expect.poll(async () => (await status('last')).pid).not.toBeNull();
  process.kill((await status('first')).pid);
  expect(await rolling).toMatchObject({
    success: false,
    data: {
      results: [
        { name: 'pair:first', success: false, state: 'EXITED' },
        { name: 'pair:last', success: true },
      ],
    },
  });
});
