import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';

const PROGRAM = `#!${process.execPath}
const fs = require('node:fs');
const args = process.argv.slice(2);
fs.appendFileSync(__dirname + '/calls', JSON.stringify(args) + '\\n');
const answer = require('./vault.json')[args.at(-1)] ?? { error: '"x" isn\\'t an item in the "v" vault.' };
if (typeof answer === 'string') process.stdout.write(answer + (args.includes('--no-newline') ? '' : '\\n'));
else if (answer.hangs) setInterval(() => {}, 1000);
else if (answer.hex) process.stdout.write(Buffer.from(answer.hex, 'hex'));
else {
  process.stdout.write(answer.stdout ?? '');
  console.error(answer.stderr ?? '[ERROR] 2026/01/02 03:04:05 ' + answer.error);
  process.exitCode = 1;
}
`;

/** A program named `op` that answers from `vault`, with the only PATH on which it is found. */
export function standInOp(vault) {
  const folder = temporaryFolder();
  const calls = path.join(folder, 'calls');
  fs.writeFileSync(path.join(folder, 'op'), PROGRAM, { mode: 0o755 });
  fs.writeFileSync(path.join(folder, 'package.json'), '{}');
  fs.writeFileSync(path.join(folder, 'vault.json'), JSON.stringify(vault));
  fs.writeFileSync(calls, '');
  return {
    env: { PATH: folder },
    calls: () =>
      fs
        .readFileSync(calls, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line)),
  };
}
