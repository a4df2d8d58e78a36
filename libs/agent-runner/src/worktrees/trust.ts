import fs from 'node:fs';
import path from 'node:path';
import {
  AppError,
  ensureHome,
  messageOf,
  parseJson,
  readTextIfExists,
  type Settings,
  writeFileAtomically,
} from '@quarterdeck/base';
import * as z from 'zod';
import { inheritedEnvironment } from '../agents/environment.js';
import { placeOf } from '../git/repository.js';

const fileIn = (home: string): string => path.join(home, 'trusted.json');
const TrustFile = z.object({ repositories: z.array(z.string()) });

/** Names a repository by its main checkout, so that all its worktrees and subfolders are the same one. */
export const repositoryName = (gitFolder: string): string =>
  path.basename(gitFolder) === '.git' ? path.dirname(gitFolder) : gitFolder;

/** The repositories whose `.quarterdeck.json` counts for the runners of this home folder. */
export function trustedRepositories(home: string): string[] {
  const text = readTextIfExists(fileIn(home));
  const parsed = TrustFile.safeParse(text === undefined ? { repositories: [] } : parseJson(text));
  if (parsed.success) return parsed.data.repositories;
  throw new AppError('not_configured', `${fileIn(home)} is not a list of repositories.`, {
    hint: 'Correct it to {"repositories": ["/path"]}, or delete it and trust them again.',
  });
}

async function repositoryOf(settings: Settings, folder: string): Promise<string> {
  try {
    return repositoryName((await placeOf(inheritedEnvironment(settings), folder)).gitFolder);
  } catch (cause) {
    const why = fs.existsSync(folder) ? `is in no git repository: ${messageOf(cause)}` : 'does not exist.';
    throw new AppError('not_found', `${folder} ${why}`, { hint: "Name the repository's folder.", cause });
  }
}

/** Trusts the repository that an absolute folder lies in, or stops trusting it. */
export async function setTrust(
  settings: Settings,
  folder: string,
  isTrusted: boolean,
): Promise<{ repository: string; wasTrusted: boolean }> {
  const { home } = settings;
  // One that has been deleted can still be taken off the list.
  const isListed = !isTrusted && trustedRepositories(home).includes(folder);
  const repository = isListed ? folder : await repositoryOf(settings, folder);
  const before = trustedRepositories(ensureHome(home));
  const repositories = [
    ...before.filter((other) => other !== repository),
    ...(isTrusted ? [repository] : []),
  ];
  writeFileAtomically(fileIn(home), `${JSON.stringify({ repositories: repositories.sort() }, null, 2)}\n`);
  return { repository, wasTrusted: before.includes(repository) };
}
