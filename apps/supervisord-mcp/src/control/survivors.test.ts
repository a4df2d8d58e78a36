import fs from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { serve } from '../../test/serve.js';

const wrapped = (name, more = '') =>
  `[program:${name}]\ncommand=sh wrapper.sh ${name}\nstartsecs=0\n${more}\n`;
const { call, daemon } = await serve({
  files: {
    'wrapper.sh': 'sleep 60 &\necho $! >> $1.pids\nwait',
    'conf.d/a.conf': wrapped('applied'),
  },
  programs: wrapped('loose') + wrapped('tight', 'stopasgroup=true'),
});

/** The pids that its wrapper has started, once there are so many. */
async function childrenOf(name, count) {
  const read = () =>
    fs.readFileSync(`${daemon.folder}/${name}.pids`, 'utf8').split('\n').slice(0, -1).map(Number);
  await expect.poll(read).toHaveLength(count);
  return read();
}

const endLater = (pids) => onTestFinished(() => pids.forEach((pid) => process.kill(pid)));

it('names every copy that outlives a restart or a stop, and the setting', async () => {
  const [first] = await childrenOf('loose', 1);
  const restarted = await call('restart_process', { name: 'loose' });
  const both = await childrenOf('loose', 2);
  endLater(both);
  expect(restarted.status).toBe('warning');
  expect(restarted.message.match(/pid \d+ \(/g)).toEqual([`pid ${first} (`]);
  for (const tool of ['stop_process', 'stop_process']) {
    const { status, message } = await call(tool, { name: 'loose' });
    expect([status, message]).toEqual([
      'warning',
      expect.stringMatching(/2 processes.*\(sleep\).*stopasgroup=true/),
    ]);
    for (const pid of both) expect(message).toContain(`pid ${pid} (`);
  }
});

it('names those that outlive an apply', async () => {
  const pids = await childrenOf('applied', 1);
  endLater(pids);
  fs.rmSync(`${daemon.folder}/conf.d/a.conf`);
  expect(await call('apply_config')).toMatchObject({
    status: 'warning',
    message: expect.stringContaining(`pid ${pids[0]} (`),
  });
});

it('has nothing to say with stopasgroup', async () => {
  await childrenOf('tight', 1);
  expect(await call('stop_process', { name: 'tight' })).toMatchObject({
    status: 'ok',
    message: "Process 'tight' stopped.",
  });
});
