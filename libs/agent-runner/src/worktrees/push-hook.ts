import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type { Repository } from '../git/repository.js';

/** Identifies the pre-push hook of the user's checkout. Undefined if there is none. */
export async function pushHookOf({ git }: Repository): Promise<string | undefined> {
  const file = path.resolve(
    git.cwd,
    await git.with({ runsHooks: true }).run('rev-parse', '--git-path', 'hooks/pre-push'),
  );
  if (!fs.existsSync(file) || !fs.statSync(file).isFile()) return undefined;
  return createHash('sha256').update(file).update(fs.readFileSync(file)).digest('hex');
}
