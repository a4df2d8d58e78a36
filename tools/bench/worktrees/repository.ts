import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';

const FILES = 10_000;
const FILES_IN_FOLDER = 20;

export interface Repository {
  folder: string;
  /** Runs a command line in bash, in the main checkout. */
  shell: (line: string) => Promise<string>;
}

/** 10,000 different files of about 2 KB, packed as after a clone, with `main` checked out. */
export async function largeRepository(): Promise<Repository> {
  const [folder, env] = [temporaryFolder(), cleanEnvironment()];
  const shell = async (line: string): Promise<string> =>
    (await promisify(execFile)('bash', ['--norc', '-ec', line], { cwd: folder, env })).stdout;
  for (let index = 0; index < FILES; index++) {
    const parent = path.join(folder, `src/part-${Math.floor(index / FILES_IN_FOLDER)}`);
    const lines = Array.from({ length: 60 }, (_, line) => `export const value${line} = ${index * line};\n`);
    fs.mkdirSync(parent, { recursive: true });
    fs.writeFileSync(path.join(parent, `file-${index}.ts`), lines.join(''));
  }
  await shell(`git init -q --initial-branch=main
    git config user.name Bench; git config user.email bench@example.com; git config gc.auto 0
    git add .; git commit -qm 'Add the files'; git gc -q`);
  return { folder, shell };
}
