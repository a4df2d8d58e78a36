import { expect, test } from 'vitest';
import { Failover } from './failover.js';

function setUp(...down: string[]) {
  const tried: string[] = [];
  const failover = new Failover(['a', 'b', 'c']);
  const work = async (name: string) => {
    tried.push(name);
    if (down.includes(name)) throw new Error(`${name} is down`);
    return name;
  };
  return {
    tried,
    failover,
    down,
    run: (options = {}) => failover.run(work, { tryNext: () => true, ...options }),
  };
}

test('stays with the coordinator that worked, and goes round the list from there', async () => {
  const { tried, down, run } = setUp('a');
  expect([await run(), await run()]).toEqual(['b', 'b']);
  down.splice(0, 1, 'b', 'c');
  expect(await run()).toBe('a');
  expect(tried.join('')).toBe('abbbca');
});

test('tries each once, and then throws the last error', async () => {
  const { tried, failover, run } = setUp('a', 'b', 'c');
  await expect(run()).rejects.toThrow('c is down');
  expect([tried.join(''), failover.current]).toEqual(['abc', 'a']);
});

test.each([{ tryNext: () => false }, { signal: AbortSignal.abort() }])(
  'a final error or a cancellation reaches no other coordinator (%#)',
  async (options) => {
    const { tried, run } = setUp('a');
    await expect(run(options)).rejects.toThrow('a is down');
    expect(tried).toEqual(['a']);
  },
);
