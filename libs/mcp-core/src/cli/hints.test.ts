import { expect, it } from 'vitest';
import * as z from 'zod';
import { rewordingFor } from './hints.js';

const tool = (name, shape, cli = undefined) => ({ name, input: z.object(shape), cli });
const optional = z.string().optional();
const start = tool('start_job', {
  name: z.string(),
  force: z.boolean().optional(),
  offset: z.int().optional(),
  status: z.enum(['all', 'failed']).optional(),
  timeout_seconds: z.int().optional(),
});
const tools = [
  start,
  tool('get_logs', { name: optional, stderr: z.boolean().optional() }, { positional: ['name'] }),
  tool('stop_job', { name: z.string(), host: optional }),
  tool('list_jobs', { name: optional }),
  tool('add_job', { name: z.string(), command: z.string() }),
  tool('wait_for_jobs', {
    job_names: z.array(z.string()),
    state: z.enum(['UP', 'DOWN']).optional(),
    timeout_seconds: z.int().optional(),
  }),
];
const reword = (text, { args = { name: 'web' }, row = undefined, ...reply } = {}) =>
  rewordingFor({ name: 'jobs', tools }, start, args, { status: 'ok', message: text, ...reply })(text, row);
const failure = (code) => ({ status: 'error', error: { code, message: '', hint: '', retryable: false } });

it.each([
  ['Call list_jobs for all of them.', 'Run `jobs list-jobs` for all of them.'],
  ['It is down; get_logs says why.', 'It is down; `jobs get-logs web` says why.'],
  ["Call get_logs for 'a b' with stderr=true, then go.", "Run `jobs get-logs 'a b' --stderr`, then go."],
  ['Then call get_logs for web.', 'Then run `jobs get-logs web`.'],
  ['Follow it with wait_for_jobs.', 'Follow it with `jobs wait-for-jobs web`.'],
  ['Call wait_for_jobs for DOWN.', 'Run `jobs wait-for-jobs web --state DOWN`.'],
  ['Call wait_for_jobs with timeout_seconds.', 'Run `jobs wait-for-jobs web --timeout-seconds SECONDS`.'],
  ["Read the daemon's log with get_logs.", "Read the daemon's log with `jobs get-logs`."],
  ['Read the errors with get_logs (stderr: true).', 'Read the errors with `jobs get-logs --stderr`.'],
  ['Call add_job first.', 'Run `jobs add-job` first.'],
  ['Call start_job again to wait.', 'Run it again to wait.'],
  ['Or call again with force: true.', 'Or run it again with --force.'],
  ['It stays until you send with force: false.', 'It stays until you send with --no-force.'],
  ['Call get_logs with stderr=false.', 'Run `jobs get-logs web --no-stderr`.'],
  ['Showing 1 to 100; pass offset 100 for more.', 'Showing 1 to 100; pass --offset 100 for more.'],
  ['Pass status "all" to see more.', 'Pass --status all to see more.'],
  ['Allow more timeout_seconds.', 'Allow more --timeout-seconds.'],
  ['Accepted: name (required), force, offset.', 'Accepted: --name (required), --force, --offset.'],
])('rewords: %s', (text, reworded) => {
  expect(reword(text)).toBe(reworded);
});

it.each([
  ['a title', 'Added "call again, pass offset 5 to get_logs".', {}],
  ['a title with quotes', 'Added "say "call get_logs" now".', {}],
  ['a name', "Job 'get_logs' started.", {}],
  ['a path or a longer name', 'See /srv/get_logs, get_logs.py and get_logs_v2.', {}],
  ['an ordinary word', 'It exited with status 3, and its name is taken by force.', {}],
  ['a command', 'Run `cat get_logs`.', {}],
  ['an argument', 'No match for call get_logs', { args: { name: 'call get_logs' } }],
  ['data', 'It said: call again with get_logs', { data: { said: ['call again with get_logs\n'] } }],
  ["a program's error", 'It failed: call again with timeout_seconds.', failure('upstream')],
  ['what an agent is doing', 'It is running. Now I call get_logs.', failure('conflict')],
])('leaves %s alone', (_, text, reply) => {
  expect(reword(text, reply)).toBe(text);
});

it('rewords our sentences around a quotation', () => {
  expect(reword('Stopped "get_logs". get_logs has more.')).toBe(
    'Stopped "get_logs". `jobs get-logs web` has more.',
  );
});

it("names a row's own target, and none that is unknown or would be read as a flag", () => {
  expect(reword('Call get_logs.', { row: { name: 'db:*' } })).toBe("Run `jobs get-logs 'db:*'`.");
  expect(reword('Call get_logs.', failure('not_found'))).toBe('Run `jobs get-logs`.');
  expect(reword('Call get_logs.', { args: { name: '-x' } })).toBe('Run `jobs get-logs`.');
});

it('keeps the host of the call or the row, for a tool that takes one', () => {
  const args = { name: 'web', host: 'a' };
  expect(reword('Call stop_job.', { args })).toBe('Run `jobs stop-job web --host a`.');
  expect(reword('Call stop_job.', { args, row: { name: 'db', host: 'b' } })).toBe(
    'Run `jobs stop-job db --host b`.',
  );
  expect(reword('Call get_logs.', { args })).toBe('Run `jobs get-logs web`.');
});
