import fs from 'node:fs';
import { openServer } from '@quarterdeck/contract-suite';
import { freePort } from '@quarterdeck/testing';
import { expect, it, onTestFinished } from 'vitest';
import { serve } from '../../test/serve.js';
import { web, WEB_FILES } from '../../test/web-server.js';
import { server } from '../server.js';
import { parseProbes, Probes } from './probes.js';

const ports = {};
for (const name of ['api', 'slow', 'sick', 'one', 'two', 'closed', 'edited']) ports[name] = await freePort();
const http = (name, path = '') => `http://127.0.0.1:${ports[name]}${path}`;
const idle = 'autostart=false\n';
const { call, daemon, status, runtime } = await serve(
  {
    files: { ...WEB_FILES, 'conf.d/edited.conf': web('edited', ports.edited) + idle },
    programs: [
      web('api', ports.api),
      web('slow', ports.slow, 0.8) + idle,
      web('sick', ports.sick) + idle,
      `[group:site]\nprograms=one,two\n${web('one', ports.one)}${idle}${web('two', ports.two)}${idle}`,
      '[program:brief]\ncommand=sh -c "sleep 0.6 && exit 5"\nstartsecs=0\nautorestart=false\nautostart=false',
      '[program:plain]\ncommand=sh -c "echo hello && exec sleep 600"\nstartsecs=0',
    ].join('\n'),
  },
  {
    SUPERVISORD_PROBES: [
      `api=${http('api', '/302')}`,
      `slow=tcp://127.0.0.1:${ports.slow}`,
      `sick=${http('sick', '/503?key=hush-hush').replace('//', '//ops:probe-pa55word@')}`,
      `one=${http('closed')}`,
      `site:two=${http('two')}`,
      `brief=${http('closed')}`,
      `edited=${http('edited')}`,
      `tpyo=${http('closed')}`,
    ].join(','),
  },
);
const diagnose = async (name) => (await call('diagnose_process', { name })).data;

it('calls a process healthy only by its probe, and unresponsive when it hangs', async () => {
  await expect.poll(() => diagnose('api')).toMatchObject({ kind: 'healthy' });
  const { pid } = await status('api');
  process.kill(pid, 'SIGSTOP');
  onTestFinished(() => void process.kill(pid, 'SIGCONT'));
  const [all, listed, waited] = await Promise.all([
    diagnose(),
    call('list_processes'),
    call('wait_for_process', { name: 'api' }),
  ]);
  expect(all.diagnoses).toMatchObject([
    {
      name: 'api',
      kind: 'unresponsive',
      verdict: expect.stringMatching(/no answer in 2 s.*last output \d+ s ago/),
    },
  ]);
  expect(listed.message).toContain('1 unresponsive');
  expect(listed.data.processes[0]).toMatchObject({ name: 'api', state: 'RUNNING', probe: 'failed' });
  expect(waited).toMatchObject({ status: 'warning', message: expect.stringContaining('fails its probe') });
});

it('says "running, not probed" without one, and how long ago it last wrote', async () => {
  await expect.poll(async () => (await diagnose('plain')).evidence).toEqual(['stdout: hello']);
  const earlier = Date.now() / 1000 - 11.5 * 60;
  fs.utimesSync((await status('plain')).stdout_logfile, earlier, earlier);
  const reply = await call('diagnose_process', { name: 'plain' });
  expect(reply.data).toMatchObject({
    kind: 'running',
    verdict: expect.stringMatching(/running, not probed.*last output 11 minutes ago/),
  });
  expect(JSON.stringify(reply)).not.toContain('healthy');
  expect((await call('restart_process', { name: 'plain' })).message).toContain('not probed');
});

it.each(['start_process', 'restart_process'])('has %s wait until the probe passes', async (tool) => {
  expect(await call(tool, { name: 'slow' })).toMatchObject({
    status: 'ok',
    message: expect.stringContaining('passes its probe'),
  });
  expect((await fetch(http('slow'))).status).toBe(200);
});

it('fails a start whose probe never passes, and shows no secret of the address', async () => {
  await call('start_process', { name: 'sick', timeout_seconds: 1 });
  await expect.poll(async () => (await status('sick')).detail).toContain('HTTP 503');
  const reply = await call('start_process', { name: 'sick', timeout_seconds: 3 });
  expect(reply).toMatchObject({
    success: false,
    message: expect.stringMatching(/RUNNING but unresponsive.*HTTP 503/),
  });
  expect(JSON.stringify(reply)).not.toMatch(/hush|pa55word/);
});

it('reports a crash during the wait for a probe at once', async () => {
  expect((await call('start_process', { name: 'brief' })).message).toContain('exited with status 5');
});

it('halts a rolling restart at a member that does not answer', async () => {
  expect(await call('restart_process', { name: 'site', rolling: true, timeout_seconds: 3 })).toMatchObject({
    success: false,
    message: expect.stringContaining('connection refused'),
    data: { not_touched: ['site:two'] },
  });
});

it('has an apply wait for the probe, and fail without it', async () => {
  const apply = (port, timeout_seconds) => {
    fs.writeFileSync(`${daemon.folder}/conf.d/edited.conf`, web('edited', port, 0.5));
    return call('apply_config', { timeout_seconds });
  };
  expect(await apply(ports.edited, 30)).toMatchObject({
    status: 'ok',
    message: expect.stringContaining('probe passed'),
  });
  expect(await apply(await freePort(), 3)).toMatchObject({
    success: false,
    message: expect.stringContaining('unresponsive'),
  });
});

it('takes a clean end for a failure where there is a probe, and keeps no copy of that version', async () => {
  const file = `${daemon.folder}/conf.d/edited.conf`;
  fs.writeFileSync(file, '[program:edited]\ncommand=sleep 0.4\nstartsecs=0');
  expect((await call('apply_config')).error).toMatchObject({
    message: expect.stringContaining('exited with status 0'),
    hint: expect.stringContaining('last good files'),
  });
  expect((await call('start_process', { name: 'edited' })).success).toBe(false);
  expect(await diagnose('edited')).toMatchObject({
    kind: 'crashed',
    verdict: expect.stringContaining('should stay up'),
  });
  expect((await call('apply_config')).message).toMatch(/^Nothing was applied/);
  const services = await runtime.services();
  const copy = services.configWatcher.lastCopyOf(services.hosts.one(), services);
  expect(copy.files.at(-1).content.toString()).toBe(web('edited', ports.edited, 0.5));
});

it('has the doctor find a probe with a misspelt name', async () => {
  const checks = await server.doctor(await runtime.services(), new AbortController().signal);
  expect(checks.filter(({ name }) => /^probe (api|tpyo)/.test(name))).toMatchObject([
    { status: 'ok' },
    { status: 'warning', detail: 'applies to no process' },
  ]);
});

it("prefers a process's own probe to its group's, its host's to every host's, and never takes a namesake's", async () => {
  const named = (group, shortName) => ({
    name: group === shortName ? group : `${group}:${shortName}`,
    group,
    shortName,
  });
  const all = [
    named('site', 'one'),
    named('site', 'two'),
    named('api', 'api'),
    named('site', 'api'),
    named('blog', 'api'),
  ];
  const entries = [
    'api=tcp://api:1',
    's*=tcp://glob:1',
    'site=tcp://group:1',
    'one=tcp://any:1',
    'East/one=tcp://east:1',
  ];
  const chosenOn = async (host) => {
    const probes = new Probes(
      { listProcesses: async () => all },
      parseProbes(entries, ['east', 'west']),
      host,
    );
    const assigned = await probes.assign(all);
    return all.map(({ name }) => assigned.get(name)?.url.hostname);
  };
  expect(await chosenOn('east')).toEqual(['east', 'group', 'api', 'group', undefined]);
  expect((await chosenOn('west'))[0]).toBe('any');
});

it.each([
  ['http://ops:hunter2@127.0.0.1', 'Entry 1 of SUPERVISORD_PROBES is not'],
  ['a=tcp://127.0.0.1', 'Entry 1 of SUPERVISORD_PROBES is not'],
  ['a=file:///notes', 'Entry 1 of SUPERVISORD_PROBES is not'],
  [`a=${http('closed')},a=${http('api')}`, 'Entry 2 of SUPERVISORD_PROBES repeats'],
  [`esat/a=${http('closed')}`, '"esat"'],
])('refuses the setting %#', async (SUPERVISORD_PROBES, message) => {
  const opened = openServer(server, { SUPERVISORD_HOSTS: `east=${daemon.url}`, SUPERVISORD_PROBES });
  onTestFinished(opened.close);
  const { error } = await opened.call('list_processes');
  expect(error).toMatchObject({ code: 'not_configured', message: expect.stringContaining(message) });
  expect(error.message).not.toContain('hunter2');
});
