import fs from 'node:fs';
import { expect, it, vi } from 'vitest';
import { isAlive, runBin, startBin } from './bins.js';
import { temporaryFolder } from './workspace.js';

function scriptOf(text: string) {
  const file = `${temporaryFolder()}/script.mjs`;
  fs.writeFileSync(file, text);
  return file;
}

it("runs a bin to its end, without the developer's variables", async () => {
  vi.stubEnv('OF_THE_DEVELOPER', 'set');
  const script = scriptOf('console.log(process.env.OF_THE_DEVELOPER, process.env.GIVEN); process.exit(3);');
  const result = await runBin(script, [], { GIVEN: 'given' }).finally(() => vi.unstubAllEnvs());
  expect(result).toEqual({ status: 3, stdout: 'undefined given\n', stderr: '' });
});

it('waits for a log line, and gives up on one when the bin has ended', async () => {
  const bin = startBin(scriptOf(`console.error('{"msg":"listening","port":1}'); process.stdin.resume();`));
  expect(await bin.logLine('listening')).toMatchObject({ port: 1 });
  expect(isAlive(bin.child.pid)).toBe(true);
  await bin.stop();
  expect(isAlive(bin.child.pid)).toBe(false);
  await expect(bin.logLine('other')).rejects.toThrow('never logged "other"');
});
