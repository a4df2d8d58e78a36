// Keeps a sandbox's HEAD and the session's branch in the user's repository in step.
import { createHash } from 'node:crypto';
import { writeFileAtomically } from '@quarterdeck/base';
import type { Git } from '../git/git.js';
import { lockIn } from '../git/repository.js';
import { followCommit, passOverSubmodules } from './outside-index.js';
import { type PrivateRecord, readPrivateRecord, recordFileOf } from './private-records.js';
import type { PrivateRepository } from './private-repository.js';
import { indexOf, marksOf, objectsOf, positionOf, writeIndex, writeMarks } from './unfinished.js';

const NEVER = new AbortController().signal;

/** The user's git in the worktree, for calls that read none of its files. Undefined if git has forgotten it. */
function outsideGitOf({ record, repository }: PrivateRepository): Git | undefined {
  if (repository.gitFolderOf(record.checkout) !== record.admin) return undefined;
  return repository.git.with({ env: { GIT_DIR: record.admin } });
}

/**
 * Moves the session's branch to the sandbox's HEAD, or HEAD to the branch if only that has moved. An
 * unfinished merge is passed on likewise.
 */
export async function syncBranch(own: PrivateRepository): Promise<void> {
  const { record, repository } = own;
  const { branch, checkout } = record;
  if (!branch) return;
  const lock = await lockIn(repository.place, `sandbox ${checkout}`, { signal: NEVER });
  try {
    Object.assign(record, { unfinished: undefined }, readPrivateRecord(repository.machine, checkout));
    const outside = outsideGitOf(own);
    const [tip, inner, outer] = await Promise.all([
      repository.tipOf(branch),
      positionOf(own.git),
      outside && marksOf(outside),
    ]);
    const head = inner.head ?? record.head;
    if (head !== record.head) save(own, { head: await publish(own, branch, head, tip) });
    else if (tip && tip !== head) save(own, { head: await takeIn(own, tip) });
    if (outside) await syncUnfinished(own, outside, inner.marks, outer ?? '');
  } finally {
    lock?.release();
  }
}

function save({ record, repository }: PrivateRepository, changes: Partial<PrivateRecord>): void {
  writeFileAtomically(
    recordFileOf(repository.machine, record.checkout),
    JSON.stringify(Object.assign(record, changes)),
  );
}

/** Copies the marks and the index from the side that has changed them. If both have, the sandbox's count. */
async function syncUnfinished(
  own: PrivateRepository,
  outside: Git,
  inner: string,
  outer: string,
): Promise<void> {
  const { head, unfinished } = own.record;
  const agreed = unfinished?.marks ?? '';
  if (!agreed && !inner && !outer) return;
  const isFromOutside = inner === agreed && outer !== agreed;
  const [from, to, marks] = isFromOutside ? [outside, own.git, outer] : [own.git, outside, inner];
  const entries = await indexOf(from);
  const hash = createHash('sha256')
    .update([head, ...entries].join('\0'))
    .digest('hex');
  // What a person has staged meanwhile stays.
  if (inner === outer && hash === unfinished?.hash && marks === agreed) return;
  if (!isFromOutside) await own.bringOut(objectsOf(marks, entries));
  await writeIndex(to, entries);
  await passOverSubmodules(outside);
  if (inner !== outer) await writeMarks(to, marks);
  save(own, { unfinished: marks ? { marks, hash } : undefined });
}

/** Somebody has committed in the worktree from outside, so its files are right already. */
async function takeIn(own: PrivateRepository, tip: string): Promise<string> {
  await own.git.run('read-tree', '--reset', tip);
  await own.git.run('update-ref', 'HEAD', tip);
  return tip;
}

async function publish(
  own: PrivateRepository,
  branch: string,
  head: string,
  tip: string | undefined,
): Promise<string> {
  const { record, repository } = own;
  await own.bringOut([head]);
  // Both have moved, and what was committed from outside must not be lost.
  if (tip && tip !== record.head && !(await repository.isAncestor(tip, head)))
    await repository.git.run('update-ref', `refs/heads/${branch}-${tip.slice(0, 8)}`, tip);
  await repository.git.run('update-ref', '-m', 'sandbox', `refs/heads/${branch}`, head, tip ?? '');
  const outside = outsideGitOf(own);
  if (outside) await followCommit(outside, tip ?? record.head, head);
  return head;
}
