import { runBin, startSupervisord } from '@quarterdeck/testing';
import { afterAll, expect, it } from 'vitest';

const daemon = await startSupervisord({
  transport: 'tcp',
  programs: '[program:web]\ncommand=sleep 600\nautostart=false\nstartsecs=0\nstderr_logfile=%(here)s/e.log',
  files: { 'e.log': 'one\ntwo\n' },
});
afterAll(daemon.stop);

it.each([
  ['list-processes', 'Found 1 process'],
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
  const result = await runBin('supervisord-mcp', [
    '--server-url',
    `${daemon.url}/RPC2`,
    ...command.split(' '),
  ]);
  expect(result).toMatchObject({ status: 0, stdout: expect.stringContaining(text) });
});
