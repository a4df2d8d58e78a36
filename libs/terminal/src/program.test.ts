import { AppError, BASE_SETTINGS } from '@quarterdeck/base';
import { cleanEnvironment } from '@quarterdeck/testing';
import { expect, it } from 'vitest';
import { addDoctorCommand, createProgram, parsePort, progressLine } from './commands.js';
import { formatTable, screenOf } from './index.js';

function terminalOf(stream = {}) {
  const output = { stdout: '', stderr: '' };
  const open = (name) => ({ ...stream, write: (text) => (output[name] += text) });
  return { output, stdout: open('stdout'), stderr: open('stderr'), env: cleanEnvironment({ NO_COLOR: '1' }) };
}

const LOCKED = new AppError('conflict', 'The list is locked by another program.', { hint: 'Wait.' });
const OLD = {
  name: 'db',
  status: 'warning',
  detail: 'It is older than any that we test.',
  repair: 'Update it.',
};

async function run(line, stream = {}, examine = async () => [OLD]) {
  const terminal = terminalOf(stream);
  const specs = Object.values(BASE_SETTINGS);
  const shell = createProgram({ name: 'sample', description: 'A sample.', settings: specs }, terminal);
  shell.program
    .command('delete')
    .option('--tags <tags>')
    .option('--force')
    .option('--port <port>', '', parsePort)
    .action((options) => {
      terminal.stdout.write(
        JSON.stringify({ ...options, level: shell.settings().get(BASE_SETTINGS.logLevel) }),
      );
    });
  shell.program.command('lock').action(() => Promise.reject(LOCKED));
  shell.program.command('crash').action(() => Promise.reject(new Error('postgres://u:hunter2@db')));
  addDoctorCommand(shell.program, terminal, shell.setExitStatus, examine);
  return { status: await shell.run(line.split(' ')), ...terminal.output };
}

it("gives a verb its flags, also a value that looks like the program's", async () => {
  const { status, stdout } = await run('-v delete --tags -Vx --port 80 --');
  expect([status, JSON.parse(stdout)]).toEqual([0, { tags: '-Vx', port: 80, level: 'debug' }]);
});

it.each([
  ['delte', '(Did you mean delete?)'],
  ['delete --tagz a', '(Did you mean --tags?)'],
  ['delete --verbos', '(Did you mean --verbose?)'],
  ['delete --port 70000', '0 to 65535'],
  ['delete --tags --verbose', '--tags=--verbose'],
  ['delete -Very', 'put -- before it'],
])('refuses "%s" with %s', async (line, advice) => {
  expect(await run(line)).toMatchObject({ status: 2, stderr: expect.stringContaining(advice) });
});

it.each(['complete', 'select', 'delete --add-tags a', 'delete --source', 'delete -x'])(
  'suggests nothing for "%s", which is no misspelling',
  async (line) => {
    expect(await run(line)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/^error: unknown .*\nAdd --help/),
    });
  },
);

it('explains a failure, and wraps it only on a terminal', async () => {
  expect(await run('lock')).toMatchObject({ status: 1, stderr: `Error: ${LOCKED.message}\nNext: Wait.\n` });
  expect((await run('lock', { isTTY: true, columns: 30 })).stderr).toBe(
    'Error: The list is locked by\nanother program.\nNext: Wait.\n',
  );
  expect((await run('crash')).stderr).toBe('Error: postgres://u:[redacted]@db\n');
});

it("prints doctor's checks, and wraps them in their column on a terminal", async () => {
  expect((await run('doctor')).stdout).toBe(`warning  db  ${OLD.detail}\n             Repair: Update it.\n`);
  expect((await run('doctor', { isTTY: true, columns: 40 })).stdout.split('\n')).toEqual([
    'warning  db  It is older than any that',
    '             we test.',
    '             Repair: Update it.',
    '',
  ]);
  const { status, stdout } = await run('doctor --json', {}, () => Promise.reject(LOCKED));
  expect([status, JSON.parse(stdout).checks]).toMatchObject([1, [{ name: 'settings', status: 'error' }]]);
});

it.each([
  [{ isTTY: true, columns: 8 }, true, '\r\x1b[K牛乳と…\r\x1b[K'],
  [{}, false, '牛乳と卵\n'],
  [{}, true, ''],
])('shows progress once on %j', (stream, onlyOnTerminal, shown) => {
  const terminal = terminalOf(stream);
  const line = progressLine(terminal, { onlyOnTerminal });
  line.show('牛乳と卵');
  line.show('牛乳と卵');
  line.clear();
  expect(terminal.output.stderr).toBe(shown);
});

it('takes the width from the terminal, else from COLUMNS, else 80', () => {
  const widthOf = (columns, COLUMNS) => screenOf({ isTTY: true, columns }, { COLUMNS }).width;
  expect([widthOf(120, '60'), widthOf(0, '60'), widthOf(0, 'wide')]).toEqual([120, 60, 80]);
});

it('pads a table for a pipe, and cuts nothing', () => {
  expect(formatTable(['name', 'note'], [['longer', 'x'.repeat(200)]])).toBe(
    `name    note\nlonger  ${'x'.repeat(200)}`,
  );
});
