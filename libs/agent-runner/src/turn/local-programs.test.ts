import fs from 'node:fs';
import path from 'node:path';
import { Blueprint } from '@quarterdeck/coordinator-protocol';
import { expect, test } from 'vitest';
import { folderWith } from '../../test/support.js';
import { missingScripts, withAbsoluteCommands } from './local-programs.js';

function machine() {
  const root = folderWith(
    { 'bin/notes': '', 'app/bin/notes': '', 'app/bin/own': '', 'app-tree/notes': '' },
    0o755,
  );
  const at = (name: string): string => path.join(root, name);
  fs.symlinkSync(at('app/bin'), at('linked'));
  const searchPath = ['', '.', 'bin', ...['app/bin', 'linked', 'app-tree', 'bin'].map(at)].join(':');
  const commandFor = (command: string, home = root): unknown => {
    const place = { searchPath, home, project: at('app'), cwd: at('app-tree') };
    const [server] = withAbsoluteCommands([{ name: 'docs', command, args: [], env: {} }], place);
    return server && 'command' in server && server.command;
  };
  return { at, commandFor };
}

test("a bare command is found by the runner's PATH, outside the project and its worktree", () => {
  const { at, commandFor } = machine();
  expect(commandFor('notes')).toBe(at('bin/notes'));
  expect(() => commandFor('own')).toThrow(/own of the MCP server "docs" .* only inside the project folder/);
  expect(() => commandFor('absent')).toThrow("is not on the runner's PATH");
});

test("a path is the author's choice, and so are the programs in a home folder", () => {
  const { at, commandFor } = machine();
  expect([commandFor('./notes'), commandFor('/opt/notes'), commandFor('own', at('app'))]).toEqual([
    at('app-tree/notes'),
    '/opt/notes',
    at('app/bin/own'),
  ]);
});

test("a capability's script that this machine lacks is named", () => {
  const blueprint = Blueprint.parse({
    name: 'a',
    capability_scripts: [process.execPath, '/absent/count.py'],
  });
  expect(missingScripts(blueprint)).toEqual([
    expect.stringContaining('/absent/count.py, which this runner lacks'),
  ]);
});
