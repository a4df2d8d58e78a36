import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { installation } from '../../test/installation.js';

const STAND_IN_OP = `#!/bin/sh
case "$3" in *missing) echo "[ERROR] isn't an item" >&2; exit 1;; esac
printf 'value-%s' "\${3##*/}"
`;

function prepare(files) {
  const folder = temporaryFolder();
  fs.writeFileSync(path.join(folder, 'op'), STAND_IN_OP, { mode: 0o755 });
  const deck = installation({ 'coder-fleet-mcp': { settings: ['A'] } }, { PATH: folder });
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(path.join(deck.root, name), text);
  return { ...deck, written: (file = deck.env.QUARTERDECK_DOTENV) => fs.readFileSync(file, 'utf8') };
}

test('fills the file that the servers read from .env.example', async () => {
  const deck = prepare({ '.env.example': 'A=op://v/i/a\nB=op://v/i/b\n' });
  const { status, stdout } = await deck.run('secrets');
  expect([status, deck.written()]).toEqual([0, 'A=value-a\nB=value-b\n']);
  expect(stdout).toContain(`Wrote ${deck.env.QUARTERDECK_DOTENV}`);
  expect(stdout).not.toContain('value-');
});

test("prefers .env.tpl, and reads only an app's own variables", async () => {
  const deck = prepare({ '.env.example': 'A=op://v/i/a', '.env.tpl': 'A=op://v/i/own\nB=op://v/i/missing' });
  await deck.run('secrets', 'coder-fleet-mcp');
  expect(deck.written()).toBe('A=value-own\n');
});

test('takes --template and --out', async () => {
  const deck = prepare({ '.env.tpl': 'A=op://v/i/a', other: 'C=op://v/i/c' });
  const out = path.join(deck.root, 'out.env');
  await deck.run('secrets', '--template', path.join(deck.root, 'other'), '--out', out, '--timeout', '50');
  expect([deck.written(out), deck.written()]).toEqual(['C=value-c\n', '']);
});

test.each([[[]], [['coder-fleet']]])('with %j it refuses a .env that is a named pipe', async (args) => {
  const deck = prepare({ '.env.tpl': 'A=op://v/i/a' });
  const pipe = deck.env.QUARTERDECK_DOTENV;
  fs.rmSync(pipe);
  // It has no writer, so a read would never return.
  execFileSync('mkfifo', [pipe]);
  expect(await deck.run('secrets', ...args)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(`${pipe} is a named pipe`),
  });
  expect(fs.statSync(pipe).isFIFO()).toBe(true);
});

test.each([
  [[], 1, 'no such item'],
  [['nope'], 2, 'Choose from'],
  [['--timeout', 'soon'], 2, 'number of seconds'],
])('fails on %j and writes nothing', async (args, status, words) => {
  const deck = prepare({ '.env.tpl': 'A=op://v/i/a\nB=op://v/i/missing' });
  expect(await deck.run('secrets', ...args)).toEqual({
    status,
    stdout: '',
    stderr: expect.stringContaining(words),
  });
  expect(deck.written()).toBe('');
});
