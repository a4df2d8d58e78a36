import fs from 'node:fs';
import { allStatuses } from '@quarterdeck/base';
import { isAlive, startBin } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { installation } from './installation.js';

test.each([
  ['its input closes', ({ child }) => child.stdin.end(), 0],
  ['it is asked to stop', ({ child }) => child.kill('SIGTERM'), 0],
  ['it is killed outright', ({ child }) => child.kill('SIGKILL'), null],
])('`stdio` leaves no server behind when %s', async (_, end, status) => {
  const wrapper = startBin('quarterdeck', ['stdio', 'todo']);
  wrapper.child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
  await expect.poll(() => wrapper.output.stdout).toContain('"id":1');
  const { pid } = allStatuses().find(({ parent }) => parent === wrapper.child.pid);
  end(wrapper);
  expect(await wrapper.exited).toBe(status);
  await expect.poll(() => isAlive(pid)).toBe(false);
});

test("`stdio` ends with the server's status, and refuses a name that is no server's", async () => {
  const deck = installation();
  fs.writeFileSync(deck.bin('todo-mcp'), 'process.exit(3);');
  expect((await deck.run('stdio', 'todo')).status).toBe(3);
  expect(await deck.run('stdio', 'assistant')).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Choose from'),
  });
});
