import { runCli } from '@quarterdeck/mcp-core';
import { cleanEnvironment, runBin, startSupervisord } from '@quarterdeck/testing';
import { afterAll, expect, it } from 'vitest';
import { server } from '../src/server.js';

const daemon = await startSupervisord({
  transport: 'tcp',
  programs: '[program:web]\ncommand=sleep 600\nautostart=false\nstartsecs=0\nstderr_logfile=%(here)s/e.log',
  files: { 'e.log': 'one\ntwo\n' },
});
afterAll(daemon.stop);
const address = ['--server-url', `${daemon.url}/RPC2`];

it('lists the processes from the bundle', async () => {
  expect(await runBin('supervisord-mcp', [...address, 'list-processes'])).toMatchObject({
    status: 0,
    stdout: expect.stringContaining('Found 1 process'),
  });
});

it.each([
  ['start web', "'web' started"],
  ['restart web', "'web' restarted"],
  ['stop web', 'STOPPED'],
  ['status web', 'Process: web'],
  ['diagnose web', 'web is STOPPED'],
  ['diagnose', 'No process is failing'],
  ['logs web --lines 1 --stderr', 'two'],
  ['-v info', 'Supervisord System Information:'],
  ['reload', 'The files match what is running'],
])('runs `%s`', async (command, text) => {
  let stdout = '';
  const terminal = {
    stdout: { write: (part) => (stdout += part) },
    stderr: { write() {} },
    env: cleanEnvironment(),
  };
  const status = await runCli(
    server,
    [...address, ...command.split(' ')],
    terminal,
    new AbortController().signal,
  );
  expect({ status, stdout }).toEqual({ status: 0, stdout: expect.stringContaining(text) });
});
