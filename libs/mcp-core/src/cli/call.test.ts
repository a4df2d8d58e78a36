import fs from 'node:fs';
import path from 'node:path';
import { AppError } from '@quarterdeck/base';
import { expect, it } from 'vitest';
import * as z from 'zod';
import { sampleServer, startCli, TOKEN } from '../../test/sample-server.js';
import { changes, ok, READS, toolsFor, warning } from '../index.js';

const [echo, , , , restart] = sampleServer.tools;
const stop = toolsFor()({
  name: 'stop_job',
  title: 'Stop',
  description: 'Stops a job.',
  input: z.object({ name: z.string(), careful: z.boolean().optional() }),
  output: z.object({ pid: z.int() }),
  annotations: changes({ destructive: true, idempotent: true }),
  cli: { aliases: ['stop'], several: 'each', haltsWith: 'careful', withoutTarget: 'echo' },
  async handler({ name }) {
    if (name === 'bad') throw new AppError('invalid_input', 'That is no name.', { hint: 'Correct it.' });
    if (name === 'gone') throw new AppError('not_found', 'It is gone.', { hint: 'Call show_job.' });
    return (name === 'slow' ? warning : ok)(`Stopped ${name}.`, { pid: 7 });
  },
});
const show = {
  ...stop,
  name: 'show_job',
  input: z.object({}),
  output: z.looseObject({}),
  annotations: READS,
  cli: undefined,
  handler: async () =>
    ok('One job.', { job: { note: null, ended_at: '2020-01-01T00:00:00.000Z' }, total_count: 1 }),
};
const pick = {
  ...echo,
  name: 'pick',
  input: z.object({ id: z.int().optional(), ids: z.array(z.int()).optional() }),
  cli: { positional: ['id'], several: { list: 'ids' } },
};
const server = {
  ...sampleServer,
  tools: [{ ...echo, cli: { positional: ['text'], several: 'words' } }, restart, stop, show, pick],
};
const start = (line, env = {}, isTTY = false) =>
  startCli(line.split(' '), { ...TOKEN, NO_COLOR: '1', ...env }, isTTY, server);
const shown = (line, env = {}) => start(line, env, true).ended;
const json = async (line) => {
  const { status, stdout } = await start(`${line} --json`).ended;
  return { exit: status, ...JSON.parse(stdout) };
};

it.each([
  ['echo Buy some milk', { text: 'Buy some milk' }],
  ['echo --tags a,b', { tags: ['a', 'b'] }],
  ['echo --tags a,b --tags 7 --tags ["c,d"]', { tags: ['a', 'b', '7', 'c,d'] }],
  ['echo --tags ["a,b"]', { tags: ['a,b'] }],
  ['pick 1', { id: 1 }],
  ['pick 1 2,3', { ids: [1, 2, 3] }],
  ['pick 1 --ids 2', { id: 1, ids: [2] }],
  ['stop', {}],
])('reads "%s"', async (line, data) => {
  expect((await json(line)).data).toEqual(data);
});

it.each([
  ['stop a --careful false', 'takes no true or false'],
  ['stop a b --name c', 'given twice'],
  ['complete 1 --json', 'No command is named "complete".\nNext: Add --help'],
  ['--htpp', 'Did you mean --http?'],
])('refuses "%s" and does nothing', async (line, complaint) => {
  const { status, stdout, stderr } = await start(line).ended;
  expect([status, stdout, stderr]).toEqual([2, '', expect.stringContaining(complaint)]);
  expect(stderr).not.toContain('audit');
});

it.each([
  ['a b a', 0, 'ok', ['ok', 'ok']],
  ['a slow', 0, 'warning', ['ok', 'warning']],
  ['bad gone a', 1, 'error', ['error', 'error', 'ok']],
  ['a gone b --careful', 1, 'error', ['ok', 'error', 'error']],
])('gives one JSON value for the targets %s', async (targets, exit, status, rows) => {
  expect(await json(`stop ${targets}`)).toMatchObject({
    exit,
    status,
    success: exit === 0,
    data: { results: rows.map((row) => ({ status: row })), total_count: rows.length },
  });
});

it('prints a line for each target on a terminal, and audits each in the home folder', async () => {
  const { ended, env } = start('stop a gone slow', {}, true);
  expect(await ended).toEqual({
    status: 1,
    stdout: 'Stopped a.\nWarning: Stopped slow.\n',
    stderr: 'Error: It is gone.\nNext: Run `sample show-job`.\n',
  });
  const audited = fs.readFileSync(path.join(env.QUARTERDECK_HOME, 'audit.log'), 'utf8').trim().split('\n');
  expect(audited.map((line) => JSON.parse(line).arguments.name)).toEqual(['a', 'gone', 'slow']);
});

it("prints a tool's own rows, and their count only if one went wrong", async () => {
  expect(await shown('restart a b')).toEqual({ status: 0, stdout: 'a: Up.\nb: Up.\n', stderr: '' });
  expect(await shown('restart a stuck')).toEqual({
    status: 1,
    stdout: 'a: Up.\nError: It is stuck.\nNext: Free it.\n',
    stderr: 'Error: Restarted 1 of 2 jobs. Failed: stuck.\n',
  });
});

it('shows the facts of a reading tool in local time, also with a TZ that only the system reads', async () => {
  expect((await shown('show-job', { TZ: 'Asia/Tokyo' })).stdout).toBe('One job.\nended  Jan 1 2020 09:00\n');
  expect((await shown('show-job', { TZ: 'CET-1CEST' })).stdout).toMatch(/^One job.\nended {2}\w{3} /);
});

it('keeps the shape of a piped stdout while stderr is a terminal', async () => {
  const { ended, stdout } = start('restart a stuck', {}, true);
  stdout.isTTY = false;
  expect(await ended).toMatchObject({
    stdout: expect.stringMatching(/^results:\n- name: a\n {2}success: true\n/),
    stderr: expect.stringContaining('Next: Free it.'),
  });
});

it('audits calls over HTTP in the home folder too', async () => {
  const { output, env, stop: end } = start('--http --no-auth --port 0', {}, true);
  await expect.poll(() => output.stderr).toContain('listening');
  const call = {
    jsonrpc: '2.0',
    id: 1,
    method: 'tools/call',
    params: { name: 'stop_job', arguments: { name: 'a' } },
  };
  const reply = await fetch(/"url":"([^"]+)"/.exec(output.stderr)[1], {
    method: 'POST',
    headers: { 'content-type': 'application/json', accept: 'application/json, text/event-stream' },
    body: JSON.stringify(call),
  });
  expect(await reply.text()).toContain('Stopped a.');
  expect((await end()).stderr).not.toContain('audit');
  expect(fs.readFileSync(path.join(env.QUARTERDECK_HOME, 'audit.log'), 'utf8')).toContain(
    '"tool":"stop_job"',
  );
});
