import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Git } from './git.js';

interface TreeChange {
  /** A tree, `index` for the checkout's own index, or undefined for an empty one. */
  from: string | undefined;
  remove?: string[];
  /** Taken as they are on disk, after the removals. */
  update: string[];
}

/** Builds a tree in an index of its own. */
export async function writeTree(git: Git, { from, remove = [], update }: TreeChange): Promise<string> {
  const gitFolder = await git.folder();
  const [own, index] = [path.join(gitFolder, 'index'), path.join(gitFolder, `index-${randomUUID()}`)];
  const apart = git.with({ env: { GIT_INDEX_FILE: index }, settings: [['core.splitIndex', 'false']] });
  try {
    if (from !== 'index') await apart.run('read-tree', from ?? '--empty');
    else if (git.confinement)
      await git.execute(['sh', '-c', 'test ! -f "$0" || cp -p "$0" "$1"', own, index]);
    else if (fs.existsSync(own)) {
      // By the index's own time git knows which files may have changed within the same second.
      const seconds = Math.floor(fs.statSync(own).mtimeMs / 1000);
      fs.copyFileSync(own, index);
      fs.utimesSync(index, seconds, seconds);
    }
    await apart.feed(remove, 'update-index', '--force-remove', '-z', '--stdin');
    await apart.feed(update, 'update-index', '--add', '--remove', '--replace', '-z', '--stdin');
    return await apart.run('write-tree');
  } finally {
    if (git.confinement) await git.execute(['rm', '-f', index]);
    else fs.rmSync(index, { force: true });
  }
}
