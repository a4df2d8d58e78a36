import { fork } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { binPath } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';

function run(...args) {
  const child = fork(binPath('coder-simulator'), args, { silent: true, execArgv: [] });
  onTestFinished(() => void child.kill('SIGKILL'));
  return child;
}

test.each(['SIGTERM', 'SIGINT', 'disconnect'])('serves the demo fleet until %s', async (ending) => {
  const child = run('--port', '0');
  const { url, token } = JSON.parse((await once(createInterface(child.stdout), 'line'))[0]);
  const response = await fetch(`${url}/api/v2/chats`, { headers: { 'coder-session-token': token } });
  expect(await response.json()).toHaveLength(7);
  if (ending === 'disconnect') child.disconnect();
  else child.kill(ending);
  expect(await once(child, 'exit')).toEqual([0, null]);
});

test('explains a bad port', async () => {
  const child = run('--port', 'many');
  const [stderr, [code]] = await Promise.all([child.stderr.toArray(), once(child, 'exit')]);
  expect([code, stderr.join('')]).toEqual([1, expect.stringContaining('--port takes a number')]);
});
