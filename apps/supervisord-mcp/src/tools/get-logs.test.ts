import fs from 'node:fs';
import { expect, it } from 'vitest';
import { serve } from '../../test/serve.js';

const programs = Object.entries({
  app: 'stdout_logfile=%(here)s/app.log\nredirect_stderr=true',
  quiet: 'stdout_logfile=NONE',
  piped: 'stdout_logfile=/dev/stdout\nstdout_logfile_maxbytes=0',
  never: 'stdout_logfile=%(here)s/never.log',
})
  .map(([name, body]) => `[program:${name}]\ncommand=true\nautostart=false\n${body}`)
  .join('\n');
const { call, daemon } = await serve({ programs });
const file = `${daemon.folder}/app.log`;
const logs = (args) => call('get_logs', { name: 'app', ...args });

it('pages backwards through more than fits, losing no line', async () => {
  const all = Array.from({ length: 1000 }, (_, index) => `${index} ${'語'.repeat(15)}`);
  fs.writeFileSync(file, `${all.join('\n')}\n`);
  const newest = await logs({ lines: 1000 });
  const oldest = await logs({ lines: 1000, offset: newest.data.next_offset });
  expect(newest.status).toBe('warning');
  expect([...oldest.data.lines, ...newest.data.lines]).toEqual(all);
});

it('gives only newer lines for a cursor, cleaned and masked', async () => {
  fs.writeFileSync(file, 'old\n');
  const { cursor } = (await logs()).data;
  fs.appendFileSync(file, '\x1b[31mred\x1b[0m password=abc\n-----BEGIN PRIVATE KEY-----\nQUJD\n');
  expect((await logs({ cursor })).data.lines).toEqual([
    'red password=[redacted]',
    '[redacted]',
    '[redacted]',
  ]);
  expect((await logs({ cursor, offset: 1 })).error.code).toBe('invalid_input');
});

it.each([
  [{ name: 'quiet' }, 'No log is kept'],
  [{ name: 'piped' }, "daemon's own /dev/stdout"],
  [{ name: 'never' }, 'does not exist'],
  [{ stderr: true }, 'streams are joined'],
])('explains %j', async (args, note) => {
  expect(await logs(args)).toMatchObject({ status: 'warning', message: expect.stringContaining(note) });
});
