import { expect, it } from 'vitest';
import { serve } from '../../test/serve.js';
import { maskOutput } from '../logs/masking.js';

const commands = {
  unquoted: `sh -c "echo at $0 $@ && exit 4" %s`,
  quoted: `sh -c 'echo at "$0" && exit 4' "%s"`,
  missing: `"/nowhere/%s"`,
};
const { call, until } = await serve({
  env: { PLAIN: 'hunter-two' },
  programs: Object.entries(commands)
    .map(([name, command]) => `[program:${name}]\ncommand=${command}\nstartretries=0`)
    .join('\n'),
});

it.each(Object.keys(commands))('hides the environment that a stray format gives to %s', async (name) => {
  await until(name, 'FATAL');
  for (const tool of ['diagnose_process', 'get_process_status', 'start_process']) {
    const reply = JSON.stringify(await call(tool, { name }));
    expect(reply, tool).toContain("the daemon's environment");
    expect(reply, tool).not.toMatch(/hunter|ENV_/);
  }
  for (const query of [{ name }, { daemon: true }])
    expect(JSON.stringify(await call('get_logs', query))).not.toMatch(/hunter|ENV_/);
  expect((await call('search_logs', { name, pattern: 'hunter' })).data.matches).toEqual([]);
});

it.each(["{'group_name': 'admins'} joined", '{here: 1} needs ENV_FILE', 'ENV_NAME: test'])(
  'leaves %s alone',
  (line) => expect(maskOutput(line)).toBe(line),
);
