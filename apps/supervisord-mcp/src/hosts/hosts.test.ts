import { once } from 'node:events';
import net from 'node:net';
import { openServer } from '@quarterdeck/contract-suite';
import { startSupervisord } from '@quarterdeck/testing';
import { afterAll, expect, it, onTestFinished } from 'vitest';
import { server } from '../server.js';

const program = (name) => `[program:${name}]\ncommand=sleep 600\nstartsecs=0\n`;
const auth = { username: 'ops', password: 'p@ss,word-of-west' };
const [east, west] = await Promise.all([
  startSupervisord({ programs: program('web') + program('cron') }),
  startSupervisord({ programs: program('web'), transport: 'tcp', auth }),
]);
afterAll(() => Promise.all([east.stop(), west.stop()]));
const both = `east=${east.url}, west = ${west.url.replace('//', `//ops:${encodeURIComponent(auth.password)}@`)}`;

function open(SUPERVISORD_HOSTS) {
  const opened = openServer(server, { SUPERVISORD_HOSTS });
  onTestFinished(opened.close);
  return opened;
}

it('labels every row, and finds a process on the one host that has it', async () => {
  const { call } = open(both);
  const rows = (await call('list_processes')).data.processes.map(({ host, name }) => `${host} ${name}`);
  expect(rows).toEqual(['east cron', 'east web', 'west web']);
  expect(await call('get_process_status', { name: 'cron' })).toMatchObject({
    status: 'ok',
    data: { process: { host: 'east' } },
  });
  expect((await call('get_process_status', { name: 'web' })).data.processes).toHaveLength(2);
  expect((await call('get_process_status', { name: 'nope' })).error.code).toBe('not_found');
  expect((await call('get_system_info')).data).toMatchObject({
    total_count: 3,
    hosts: [{ host: 'east' }, { host: 'west' }],
  });
  expect((await call('get_logs', { name: 'web' })).error).toMatchObject({
    code: 'ambiguous',
    hint: 'Pass host: east, west.',
  });
});

it('makes a change only on the host that it names', async () => {
  const { call } = open(both);
  expect((await call('stop_process', { name: 'web' })).error.code).toBe('ambiguous');
  expect((await call('stop_process', { name: 'web', host: 'wets' })).error.hint).toContain('west');
  expect((await call('stop_process', { name: 'web', host: 'West' })).success).toBe(true);
  expect((await call('list_processes', { state: 'stopped' })).data.processes).toMatchObject([
    { host: 'west', name: 'web' },
  ]);
});

it('leaves out a silent or absent host with one warning each', async () => {
  const silent = net
    .createServer((socket) => socket.on('error', () => undefined).resume())
    .listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => void silent.close());
  const dead = `mute=http://127.0.0.1:${silent.address().port},gone=unix://${east.folder}/none.sock`;
  const [{ status, message, data }, alone] = await Promise.all(
    [`east=${east.url},${dead}`, dead].map((hosts) => open(hosts).call('list_processes')),
  );
  expect([status, data.total_count]).toEqual(['warning', 2]);
  expect(message.match(/Host \w+ is left out/g)).toEqual(['Host mute is left out', 'Host gone is left out']);
  expect(alone.error.code).toBe('unavailable');
});

it('does not call a process unknown that may be on a host which is down', async () => {
  const { call } = open(`east=${east.url},gone=unix://${east.folder}/none.sock`);
  expect((await call('diagnose_process', { name: 'redis' })).error).toMatchObject({
    code: 'unavailable',
    message: expect.stringMatching(/^Host gone is left out.*On the other hosts: .*"redis"/),
  });
});

it('checks each host by itself', async () => {
  const { runtime } = open(`east=${east.url},gone=unix://${east.folder}/none.sock`);
  const checks = await server.doctor(await runtime.services(), new AbortController().signal);
  expect(checks.filter(({ name }) => name.endsWith('daemon'))).toMatchObject([
    { name: 'east daemon', status: 'ok' },
    { name: 'gone daemon', status: 'error' },
  ]);
});

it.each([
  ['http://ops:hunter2@one', 'Entry 1 of SUPERVISORD_HOSTS is not name=url.'],
  ['a=http://one,A=http://two', 'Entry 2 of SUPERVISORD_HOSTS repeats the name A.'],
])('refuses %s', async (hosts, message) => {
  expect((await open(hosts).call('list_processes')).error).toMatchObject({ code: 'not_configured', message });
});
