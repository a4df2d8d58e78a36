import path from 'node:path';
import { isExecutable } from '@quarterdeck/base';
import { placesInside } from '../paths.js';
import { unreadable, type Word } from './steps.js';

const SHELLS = ['bash', 'zsh', 'sh', 'dash'];
const SYSTEM_FOLDERS = [
  '/bin',
  '/usr/bin',
  '/usr/local/bin',
  '/opt/homebrew/bin',
  '/run/current-system/sw/bin',
];
/** Flags that change neither how the script is read nor which of the project's files run. */
const FLAGS = /^(?:(?:--login|--noprofile|--norc|-[leu]+) )*-[leu]*c[leu]*$/;
/** A plain `sh` splits these into other commands than bash does. */
const BASH_ONLY = /&>|\$'/;

/** The file that a bare name finds. The agent inherits our PATH, whose relative entries start from its folder. */
function onPath(program: string, cwd: string): string {
  const folders = process.env.PATH?.split(path.delimiter) ?? [];
  return folders.map((folder) => path.resolve(cwd, folder, program)).find(isExecutable) ?? `/bin/${program}`;
}

/** The script of a command such as `/bin/bash -lc 'npm test'`, if the shell is the system's own. */
export async function wrappedScript(
  words: Word[],
  project: string,
  cwds: string[],
): Promise<string | undefined> {
  const [program = '', ...flags] = words.map((word) => (word.isAssignment ? undefined : word.value));
  const script = flags.pop();
  const name = path.basename(program);
  if (!SHELLS.includes(name) || !script || /^[-+]/.test(script)) return undefined;
  if (flags.some((flag) => !flag || flag.includes(' ')) || !FLAGS.test(flags.join(' '))) return undefined;

  for (const file of program === name ? cwds.map((cwd) => onPath(name, cwd)) : [program]) {
    if (!SYSTEM_FOLDERS.includes(path.dirname(file)) || (await placesInside(project, file))) return undefined;
  }
  if (['sh', 'dash'].includes(name) && BASH_ONLY.test(script))
    throw unreadable(script, "&> and $'…' need bash");
  return script;
}
