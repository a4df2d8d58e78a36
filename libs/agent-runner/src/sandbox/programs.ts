// Agents and their tools are often installed in the home folder, so a sandbox shows each by itself.
import fs from 'node:fs';
import path from 'node:path';
import { findProgram } from '@quarterdeck/base';
import { type Machine, userHomesOf } from './machine.js';
import { follow, isSystemFolder, type Mount, readable } from './mounts.js';
import { contains, realPathOf, stepsDown } from './paths.js';

const SCRIPT = /\.(?:[cm]?[jt]s|py|rb|pl|sh)$/;
const MAX_INTERPRETERS = 3;

interface Surroundings {
  machine: Machine;
  searchPath: string | undefined;
  /** The folders that agents write. */
  untrusted: string[];
  /** No folder that holds one of these is shown for a program's sake. */
  projects: string[];
}

/** The words of a file's `#!` line that may name a program. */
function interpretersOf(file: string): string[] {
  const bytes = Buffer.alloc(256);
  try {
    const descriptor = fs.openSync(file, 'r');
    fs.readSync(descriptor, bytes);
    fs.closeSync(descriptor);
  } catch {
    // Starting it gives the better error.
  }
  const words = /^#!([^\0\r\n]*)/.exec(bytes.toString())?.[1]?.trim().split(/\s+/) ?? [];
  return words.filter((word) => !/^-|=/.test(word)).slice(0, 2);
}

/** What a program loads besides its own file. */
function companionsOf(file: string, isScript: boolean): string[] {
  const packages = /^.*?\/node_modules(?=\/)/.exec(file)?.[0];
  if (packages) return [packages];
  const folder = path.dirname(file);
  const prefix = path.dirname(folder);
  if (path.basename(folder) === 'bin') {
    // Python finds its library, and its virtual environment, from where its program lies.
    const isPython = /^python[\d.]*$/.test(path.basename(file));
    return isPython || fs.existsSync(path.join(prefix, 'pyvenv.cfg')) ? [prefix] : [];
  }
  if (!isScript) return [];
  const above = /\.[cm]?[jt]s$/.test(file) ? stepsDown('/', folder) : [];
  return [folder, ...above.flatMap((each) => [`${each}/node_modules`, `${each}/package.json`])];
}

function mayShow(folder: string, { machine, untrusted, projects }: Surroundings): boolean {
  const homes = userHomesOf(machine).map((home) => realPathOf(home) ?? home);
  const temporary = machine.env.TMPDIR ? [machine.env.TMPDIR] : [];
  const kept = [...homes, machine.home, ...untrusted, ...projects, ...temporary];
  return (
    !isSystemFolder(folder) &&
    !homes.some((home) => folder === path.join(home, '.local')) &&
    !kept.some((other) => contains(folder, realPathOf(other) ?? other))
  );
}

function mountsOf(word: string, around: Surroundings, depth = 0): Mount[] {
  const file = path.isAbsolute(word) ? word : !word.includes('/') && findProgram(word, around.searchPath);
  const found = file && follow(file, around.untrusted);
  if (!found || !fs.statSync(found.real).isFile()) return [];
  const interpreters = depth < MAX_INTERPRETERS ? interpretersOf(found.real) : [];
  const companions = companionsOf(found.real, SCRIPT.test(found.real))
    .filter((companion) => mayShow(companion, around))
    .flatMap((companion) => readable(companion, around.untrusted));
  return [
    ...readable(file, around.untrusted),
    ...companions,
    ...interpreters.flatMap((interpreter) => mountsOf(interpreter, around, depth + 1)),
  ];
}

/**
 * What these commands need to start: each program, and each file that an argument names by its full path.
 * No word of them may be a caller's, who could name any file.
 */
export function programMounts(commands: string[][], around: Surroundings): Mount[] {
  return commands.flatMap(([program = '', ...args]) =>
    [program, ...args.filter((arg) => path.isAbsolute(arg))].flatMap((word) => mountsOf(word, around)),
  );
}

/** A server's arguments may hold a caller's values, so only its script counts. */
export const serverCommandOf = ({ command, args }: { command: string; args: string[] }): string[] => [
  command,
  ...args.filter((arg) => SCRIPT.test(arg)).slice(0, 1),
];
