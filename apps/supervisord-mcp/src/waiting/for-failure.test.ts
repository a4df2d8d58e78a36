import { describe, expect, it } from 'vitest';
import { CRASH, serve } from '../../test/serve.js';

const WEB = '[program:web]\ncommand=sleep 600\nstartsecs=0\nautorestart=true\n';
const [logged, unlogged] = await Promise.all([
  serve({
    programs: `${WEB}[program:loop]\ncommand=sleep 0.2\nstartsecs=0\nautorestart=true
[program:job]\ncommand=sh -c "echo no such table >&2 && exit 3"\nstartsecs=0\nautorestart=false
[program:absent]\ncommand=sleep 600\ndirectory=/no/such/folder\nautostart=false
[program:dead]\n${CRASH}`,
  }),
  serve({ programs: `[supervisord]\nloglevel=critical\n${WEB}` }),
]);

/** Kills `web` as the wait begins, and holds up the wait's next poll until the daemon has started it again. */
async function waitOverHiddenKill({ call, status, until, runtime }, input) {
  await until('web', 'RUNNING');
  const { pid } = await status('web');
  const { supervisor } = (await runtime.services()).hosts.one();
  const { getProcesses } = supervisor;
  let polls = 0;
  supervisor.getProcesses = async (...args) => {
    if (++polls === 2) {
      process.kill(pid, 'SIGKILL');
      const isBack = ([now]) => now.state === 'RUNNING' && now.pid !== pid;
      await expect.poll(async () => isBack(await getProcesses.call(supervisor, ['web']))).toBe(true);
    }
    return getProcesses.apply(supervisor, args);
  };
  return call('wait_for_process', { name: 'web', ...input }).finally(() => delete supervisor.getProcesses);
}

describe('a wait for a failure', () => {
  const { call, until } = logged;

  it('returns at a crash that autorestart hides between two polls', async () => {
    expect(await waitOverHiddenKill(logged, { failure: true })).toMatchObject({
      status: 'ok',
      data: { reached: true, signal: 'SIGKILL', processes: [{ state: 'RUNNING' }] },
    });
  });

  it('takes no earlier crash, clean exit or restart by hand for one', async () => {
    let restart;
    const progress = () => void (restart = call('restart_process', { name: 'web' }));
    const reply = await call(
      'wait_for_process',
      { name: 'all', failure: true, timeout_seconds: 2 },
      { progress },
    );
    expect(reply).toMatchObject({
      message: expect.stringContaining('ran out without a crash'),
      data: { reached: false },
    });
    expect((await restart).success).toBe(true);
  });

  it('sees a start fail', async () => {
    const progress = () => void call('start_process', { name: 'absent' });
    expect(
      (await call('wait_for_process', { name: 'absent', failure: true }, { progress })).message,
    ).toContain("couldn't chdir");
  });

  it('ends at once for what supervisord has given up', async () => {
    await until('dead', 'FATAL');
    expect((await call('wait_for_process', { name: 'dead', failure: true })).error).toMatchObject({
      code: 'conflict',
      message: expect.stringContaining('status 4'),
    });
  });

  it('does not guess where the log hides how a run ended', async () => {
    expect(await waitOverHiddenKill(unlogged, { failure: true })).toMatchObject({
      status: 'warning',
      message: expect.stringContaining('does not say whether it crashed'),
      data: { reached: false },
    });
  });

  it('is not also a wait for a state', async () => {
    expect((await call('wait_for_process', { name: 'web', failure: true, state: 'FATAL' })).error.code).toBe(
      'invalid_input',
    );
  });
});

describe('a wait for a state', () => {
  it('mentions a crash on the way', async () => {
    expect((await waitOverHiddenKill(logged, { state: 'FATAL', timeout_seconds: 1 })).message).toMatch(
      /time ran out.*crashed: it was ended by SIGKILL.*is RUNNING/,
    );
  });

  it('warns of a job that has EXITED with a bad status', async () => {
    expect(await logged.call('wait_for_process', { name: 'job', state: 'EXITED' })).toMatchObject({
      status: 'warning',
      data: { reached: true, exit_status: 3, last_output: ['no such table'] },
    });
  });
});
