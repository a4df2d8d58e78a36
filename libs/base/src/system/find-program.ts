import fs from 'node:fs';
import path from 'node:path';

export function isExecutable(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Relative entries of PATH are passed over: they would find a program inside the project. */
export function findProgram(program: string, searchPath = '/usr/bin:/bin'): string | undefined {
  const folders = searchPath.split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  const candidates = program.includes('/') ? [program] : folders.map((folder) => path.join(folder, program));
  return candidates.find(isExecutable);
}
