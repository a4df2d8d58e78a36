import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** `rm` takes a third of the time of Node's own. Some tools, such as Go, leave folders read-only. */
export async function deleteFolder(folder: string): Promise<void> {
  const script = 'rm -rf -- "$1" || { chmod -R u+w -- "$1" && rm -rf -- "$1"; }';
  await promisify(execFile)('/bin/sh', ['-c', script, 'sh', folder], { env: { PATH: process.env.PATH } });
}
