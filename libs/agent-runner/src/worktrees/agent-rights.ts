import fs from 'node:fs';
import type { Redactor } from '@quarterdeck/base';
import type { AncestorRights } from '@quarterdeck/coordinator-protocol';
import { placeOf, type Repository } from '../git/repository.js';

/** An agent's rights end at its own folder, and a worktree of the same repository counts as that. */
export async function worksIn(
  { folder, permissions }: AncestorRights,
  repository: Repository,
): Promise<boolean> {
  if (permissions.commands.some((rule) => rule.trim() === '*')) return true;
  const place = folder ? await placeOf(repository.env, folder).catch(() => undefined) : undefined;
  return place?.gitFolder === repository.place.gitFolder;
}

/** Why an agent's own policy would deny this command in the repository, or undefined if it would not. */
export async function objectionToCommand(
  agent: AncestorRights,
  command: string,
  repository: Repository,
  redactor: Pick<Redactor, 'mask'>,
): Promise<string | undefined> {
  if (!(await worksIn(agent, repository))) return `${repository.place.root} is outside its project folder`;
  const { objectionTo } = await import('../acp/permissions/policy.js');
  const folder = agent.folder && fs.existsSync(agent.folder) ? agent.folder : repository.place.root;
  return objectionTo(
    { kind: 'command', command, folders: ['.'] },
    { ...agent.permissions, folder, servers: [], redactor },
  );
}
