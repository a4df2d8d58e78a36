// The only way by which objects get from a sandbox into the user's repository.
import fs from 'node:fs';
import path from 'node:path';
import { finished } from 'node:stream/promises';
import { AppError, clip, isAppError } from '@quarterdeck/base';
import { GitError, type Git } from '../git/git.js';
import type { Repository } from '../git/repository.js';

/** Old tools wrote such commits and trees, and many a project's history has one. */
const HARMLESS = [
  'badDate',
  'badDateOverflow',
  'badEmail',
  'badFilemode',
  'badName',
  'badTimezone',
  'missingEmail',
  'missingNameBeforeEmail',
  'missingSpaceBeforeDate',
  'missingSpaceBeforeEmail',
  'zeroPaddedDate',
  'zeroPaddedFilemode',
];
const UNPACK = ['unpack-objects', '-q', `--strict=${HARMLESS.map((fault) => `${fault}=ignore`).join()}`];

export const isRefusedPack = (error: unknown): boolean =>
  isAppError(error) && error.reason === 'pack_refused';

/** For `catch`, where work goes on after a refusal: only the agent can remove the cause, so it must get its turn. */
export function passOverRefusedPack(error: unknown): undefined {
  if (!isRefusedPack(error)) throw error;
}

function refusalOf(error: unknown): unknown {
  const fault = error instanceof GitError && /^error: (object \w+: .+)$/m.exec(error.message)?.[1];
  if (!fault) return error;
  // A warning shows the message alone, so that has the next step.
  return new AppError(
    'conflict',
    `git refuses the sandbox's work as unsafe or malformed (${clip(fault, 300)}). Resume the session to have that taken out of its files and commits.`,
    { hint: 'Or discard it, which keeps its files and its repository.', reason: 'pack_refused' },
  );
}

/**
 * @param revisions As `git rev-list` takes them.
 * @param parent A folder that no sandbox sees, for temporary files.
 */
export async function takePack(
  from: Git,
  { git, place }: Repository,
  revisions: string[],
  parent: string,
): Promise<void> {
  const trial = fs.mkdtempSync(path.join(parent, 'incoming-'));
  const file = path.join(trial, 'objects.pack');
  const unpack = async (into: Git): Promise<void> => {
    const input = fs.createReadStream(file);
    await into.finish(UNPACK, { input }).finally(() => input.destroy());
  };
  try {
    const output = fs.createWriteStream(file);
    const input = `${revisions.join('\n')}\n`;
    await Promise.all([
      from.finish(['pack-objects', '--quiet', '--revs', '--local', '--stdout'], { input, output }),
      finished(output),
    ]);
    // git checks `.gitmodules` only after it has written the objects, so the first try is in a folder apart.
    fs.mkdirSync(path.join(trial, 'info'));
    fs.writeFileSync(path.join(trial, 'info/alternates'), `${path.join(place.gitFolder, 'objects')}\n`);
    await unpack(git.with({ env: { GIT_OBJECT_DIRECTORY: trial } }));
    await unpack(git);
  } catch (error) {
    throw refusalOf(error);
  } finally {
    await fs.promises.rm(trial, { recursive: true, force: true });
  }
}
