import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { startScriptedGemini } from './gemini.js';
import { temporaryFolder } from './workspace.js';

test('the real CLI follows the script, and reports a script that throws', { timeout: 240_000 }, async () => {
  const model = await startScriptedGemini(({ last }) => {
    if (last.kind === 'user') return { tool: 'list_directory', args: { dir_path: '.' } };
    throw new Error('The script ends here');
  });
  onTestFinished(() => model.close());
  const [program, ...args] = model.command;
  const options = {
    cwd: temporaryFolder(),
    env: { PATH: process.env.PATH, TMPDIR: temporaryFolder(), ...model.env },
  };
  const running = promisify(execFile)(program, [...args, '-p', 'Look around'], options);
  running.child.stdin?.end();

  await expect(running).rejects.toThrow('The script ends here');
  expect(model.requests[0]?.tools).toContain('list_directory');
  expect(model.requests[1]?.messages.slice(-3)).toMatchObject([
    { kind: 'user', text: 'Look around' },
    { kind: 'call', tool: 'list_directory', text: '{"dir_path":"."}' },
    { kind: 'result', tool: 'list_directory' },
  ]);
});
