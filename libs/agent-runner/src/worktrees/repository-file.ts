import fs from 'node:fs';
import path from 'node:path';
import { AppError, decodeText, messageOf, shellWord } from '@quarterdeck/base';
import { Preparation } from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';
import type { SessionWorktree } from './session-worktree.js';
import { repositoryName, trustedRepositories } from './trust.js';

export const REPOSITORY_FILE = '.quarterdeck.json';
/** @limit A `.quarterdeck.json`. A larger one fails the start. */
const MAX_BYTES = 64 * 1024;
export const RepositoryFile = z.strictObject({ $schema: z.string().optional(), ...Preparation.shape });

async function parse(bytes: Buffer): Promise<Preparation> {
  if (bytes.length > MAX_BYTES) throw new Error('it is larger than 64 KB');
  const { parseJsonc } = await import('@quarterdeck/base/jsonc');
  const parsed = RepositoryFile.safeParse(parseJsonc(decodeText(bytes, 'it')));
  if (parsed.success) return parsed.data;
  throw new Error(
    parsed.error.issues
      .map((issue) => [issue.path.join('.'), issue.message].filter(Boolean).join(': '))
      .join('; '),
  );
}

/** The defaults in the base commit, where the agent cannot change them. `unused` says why a file does not count. */
export async function repositoryDefaults(
  { record, repository }: SessionWorktree,
  { home, hostname }: { home: string; hostname: string },
): Promise<{ defaults: Preparation; unused?: string }> {
  const object = `${record.base}:${REPOSITORY_FILE}`;
  const { status, stdout } = await repository.git.finish(['cat-file', 'blob', object], {
    accepted: [0, 128],
  });
  if (status !== 0) {
    const isUncommitted = fs.existsSync(path.join(record.project.checkout, REPOSITORY_FILE));
    const unused = `${REPOSITORY_FILE} was not used, as it is not in the commit that the session started from. Commit it.`;
    return { defaults: {}, ...(isUncommitted && { unused }) };
  }
  const name = repositoryName(record.project.gitFolder);
  if (!trustedRepositories(home).includes(name)) {
    const unused = `Nothing in ${REPOSITORY_FILE} was used or run, as the repository is not trusted. To trust it, run \`orchestrator-mcp trust ${shellWord(record.project.root)}\` on ${hostname}.`;
    return { defaults: {}, unused };
  }
  try {
    return { defaults: await parse(stdout) };
  } catch (cause) {
    const fault = messageOf(cause).replace(/\.$/, '');
    throw new AppError(
      'not_configured',
      `${REPOSITORY_FILE} in commit ${record.base.slice(0, 12)} cannot be used: ${fault}.`,
      {
        hint: 'Correct it, commit it and start a new session. Save it as UTF-8, like {"copy": [".env"], "setup": "npm ci", "check": "npm test"}.',
        cause,
      },
    );
  }
}
