import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { temporaryFolder } from '../../test/folder.js';
import {
  allStatuses,
  bootId,
  commandLineOf,
  environmentOf,
  findProgram,
  residentKilobytesOf,
  sharesMountsWith,
  startTimeOf,
  statusOf,
} from '../index.js';

it.runIf(process.platform === 'linux')(
  'reads a process whose name holds brackets, and nothing once it is gone',
  async () => {
    const program = `${temporaryFolder()}/a) R (b`;
    fs.symlinkSync(process.execPath, program);
    const child = spawn(program, ['-e', 'console.log(); process.stdin.resume()'], {
      env: { A: 'b=c' },
      detached: true,
    });
    onTestFinished(() => void child.kill());
    await once(child.stdout, 'data');
    const { pid } = child;
    expect(allStatuses()).toContainEqual(
      expect.objectContaining({ pid, parent: process.pid, group: pid, isZombie: false }),
    );
    expect(Math.abs(startTimeOf(statusOf(pid)) - Date.now() / 1000)).toBeLessThan(60);
    expect([environmentOf(pid), commandLineOf(pid).split('\0')[0], sharesMountsWith(pid)]).toEqual([
      [['A', 'b=c']],
      program,
      true,
    ]);
    expect(residentKilobytesOf(pid)).toBeGreaterThan(1000);
    expect(bootId()).toMatch(/^[\da-f-]{36}$/);
    child.kill();
    await once(child, 'exit');
    expect([statusOf(pid), environmentOf(pid), sharesMountsWith(pid)]).toEqual([undefined, [], false]);
  },
);

it('finds only an executable file, and never through a relative folder', () => {
  const [first, second] = [temporaryFolder(), temporaryFolder()];
  fs.mkdirSync(`${first}/tool`);
  fs.writeFileSync(`${second}/tool`, '', { mode: 0o755 });
  expect(findProgram('tool', `${first}:${second}`)).toBe(`${second}/tool`);
  expect(findProgram('tool', `../../../../../../..${second}`)).toBeUndefined();
});
