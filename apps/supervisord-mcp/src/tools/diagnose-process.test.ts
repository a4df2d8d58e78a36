import fs from 'node:fs';
import path from 'node:path';
import { openServer } from '@quarterdeck/contract-suite';
import { describe, expect, it, onTestFinished } from 'vitest';
import { CRASH, serve, STUBBORN } from '../../test/serve.js';
import { server } from '../server.js';

const FLAP = `[program:loop]\ncommand=sh -c "sleep 1.5 && echo broken pipe >&2 && exit 9"\nautorestart=true`;
const program = (name, lines) => `[program:${name}]\n${lines}\nstartretries=0\n`;
const patiently = { timeout: 25_000 };
const diagnoser =
  ({ call }) =>
  async (name) =>
    (await call('diagnose_process', { name })).data;

const [logged, unlogged] = await Promise.all([
  serve({
    env: { TZ: 'NPT-5:45' },
    files: { 'plain.sh': 'exit 0' },
    programs: [
      `[program:büro*]\n${CRASH}\n${FLAP}\n${STUBBORN}\n`,
      program('absent', 'command=/no/such/program'),
      program('plain', 'command=%(here)s/plain.sh'),
      program('lost', 'command=sleep 600\ndirectory=/no/such/folder\nstartsecs=20'),
      program('shot', 'command=sh -c "kill -KILL $$"\nstartsecs=20'),
      program('job', 'command=true\nstartsecs=0\nautorestart=false'),
      program('late', 'command=sh -c "exit 5"\nstartsecs=0\nautorestart=false'),
      program('idle', 'command=sleep 600\nautostart=false'),
      program('steady', 'command=sleep 600\nstartsecs=0'),
    ].join(''),
  }),
  serve({
    programs: `[supervisord]\nloglevel=critical\n[program:early]\n${CRASH}\n${FLAP}`,
  }),
]);

describe("with the daemon's log", () => {
  const { call, until, daemon } = logged;
  const diagnose = diagnoser(logged);

  it.each([
    ['büro*', 'FATAL', 'crash_at_start', 4, 'stderr: no database'],
    ['absent', 'FATAL', 'missing_command', null, '/no/such/program'],
    ['plain', 'FATAL', 'not_executable', null, 'plain.sh'],
    ['lost', 'FATAL', 'bad_directory', 127, '/no/such/folder'],
    ['shot', 'FATAL', 'crash_at_start', null, 'SIGKILL'],
    ['job', 'EXITED', 'finished', 0, 'exit status 0'],
    ['late', 'EXITED', 'crashed', 5, 'exit status 5'],
    ['idle', 'STOPPED', 'stopped', null, ''],
  ])('finds %s %s: %s', async (name, state, kind, exit_status, evidence) => {
    await until(name, state);
    const found = await diagnose(name);
    expect(found).toMatchObject({ kind, exit_status, flapping: false, next_step: expect.any(String) });
    expect(found.evidence.join('\n')).toContain(evidence);
  });

  it('sees flapping behind RUNNING', async () => {
    await expect
      .poll(() => diagnose('loop'), patiently)
      .toMatchObject({
        state: 'RUNNING',
        kind: 'flapping',
        flapping: true,
        exit_status: 9,
        evidence: expect.arrayContaining(['stderr: broken pipe']),
      });
  });

  it('does not take restarts by hand for flapping', async () => {
    for (let round = 0; round < 3; round++) await call('restart_process', { name: 'steady' });
    expect(await diagnose('steady')).toMatchObject({ kind: 'running', flapping: false, restarts: 0 });
  });

  it('knows a kill after an ignored stop signal', async () => {
    await until('deaf', 'RUNNING');
    await call('stop_process', { name: 'deaf' });
    expect(await diagnose('deaf')).toMatchObject({ kind: 'killed_after_timeout', signal: 'SIGKILL' });
  });

  it('pages through everything unhealthy, on every host', async () => {
    const { call: callAll, close } = openServer(server, {
      SUPERVISORD_HOSTS: `a=${daemon.url},b=${unlogged.daemon.url},c=unix://${daemon.folder}/none.sock`,
    });
    onTestFinished(close);
    const names = async () => {
      const rows = [];
      for (let offset = 0; offset !== undefined;) {
        const { data, message } = await callAll('diagnose_process', { limit: 4, offset });
        expect(message).toContain('Host c is left out');
        rows.push(...data.diagnoses.map(({ host, name }) => `${host}/${name}`));
        offset = data.next_offset;
      }
      return rows.sort().join(' ');
    };
    await expect
      .poll(names, patiently)
      .toBe('a/absent a/büro* a/late a/loop a/lost a/plain a/shot b/early b/loop');
  });

  it('looks into the file before a rotation', async () => {
    const file = path.join(daemon.folder, 'main.log');
    fs.copyFileSync(file, `${file}.1`);
    fs.truncateSync(file);
    expect((await diagnose('büro*')).exit_status).toBe(4);
  });

  it('looks further back when the log has moved on', async () => {
    fs.appendFileSync(path.join(daemon.folder, 'main.log'), 'chatter\n'.repeat(20_000));
    expect((await diagnose('büro*')).exit_status).toBe(4);
  });
});

describe('of a program that fails every start', async () => {
  const served = await serve({
    programs: `[program:noisy]\ncommand=sh -c "echo deprecated >&2 && echo port in use && exit 1"
startsecs=20\nstartretries=1\n`,
  });
  const diagnose = diagnoser(served);

  it("counts the daemon's retries, but no start by hand", async () => {
    await served.until('noisy', 'FATAL');
    expect((await diagnose('noisy')).restarts).toBe(1);
    await served.call('start_process', { name: 'noisy' });
    await served.until('noisy', 'FATAL');
    expect((await diagnose('noisy')).restarts).toBe(1);
  });

  it('shows stdout beside stderr', async () => {
    await served.until('noisy', 'FATAL');
    expect((await diagnose('noisy')).evidence.slice(-2)).toEqual([
      'stdout: port in use',
      'stderr: deprecated',
    ]);
  });
});

// It has a daemon of its own, since a neighbour that failed just before it would be named in its next step.
describe('of a silent program that fails every start', async () => {
  const served = await serve({ programs: program('mute', 'command=false\nstartsecs=20') });
  const diagnose = diagnoser(served);

  it('does not point to output that is not there', async () => {
    await served.until('mute', 'FATAL');
    expect(await diagnose('mute')).toMatchObject({
      restarts: 0,
      next_step: expect.stringMatching(/^No output/),
    });
  });
});

describe('with a log level that hides exits', () => {
  const diagnose = diagnoser(unlogged);

  it('calls the exit status uncertain', async () => {
    await unlogged.until('early', 'FATAL');
    expect(await diagnose('early')).toMatchObject({
      verdict: expect.stringContaining('exit status is uncertain'),
      exit_status: null,
      restarts: null,
      evidence: expect.arrayContaining(['stderr: no database']),
    });
  });

  it('does not call a process healthy that may be flapping', async () => {
    await expect
      .poll(() => diagnose('loop'), patiently)
      .toMatchObject({ state: 'RUNNING', kind: 'uncertain', flapping: false, exit_status: null });
  });
});
