import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from './workspace.js';

/** A git repository with one commit. */
export function newRepository(): string {
  const folder = temporaryFolder();
  fs.mkdirSync(path.join(folder, 'app'));
  fs.writeFileSync(path.join(folder, 'app/a.txt'), 'a');
  const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com'];
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'First commit']])
    execFileSync('git', [...identity, ...args], { cwd: folder, stdio: 'ignore' });
  return folder;
}
