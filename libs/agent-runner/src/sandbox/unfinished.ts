// A sandboxed worktree has two git folders for one set of files. An unfinished merge, cherry-pick or revert
// must be in both: otherwise a reset on one side takes the merge's files away and leaves its parent on the other.
import type { Git } from '../git/git.js';

const MARKS = 'MERGE_HEAD CHERRY_PICK_HEAD REVERT_HEAD';
const READ = `
git rev-parse -q --verify 'HEAD^{commit}' || test $? = 1
cd "$GIT_DIR"
for name in ${MARKS}; do if test -f $name; then sed "s/^/$name /" $name; echo; fi; done`;
const WRITE = `
cd "$GIT_DIR"
rm -f ${MARKS} MERGE_MSG MERGE_MODE
while read -r name commit; do echo "$commit" >>"$name"; done`;
const MARK = new RegExp(`^(?:${MARKS.replaceAll(' ', '|')}) [0-9a-f]{40,64}$`, 'gm');

const marksIn = (text: string): string => (text.match(MARK) ?? []).map((line) => `${line}\n`).join('');

export interface Position {
  head: string | undefined;
  /** A line such as `MERGE_HEAD <commit>` for each commit that is being taken in. Empty if there is none. */
  marks: string;
}

export async function positionOf(git: Git): Promise<Position> {
  const text = (await git.execute(['sh', '-ec', READ])).stdout.toString();
  return { head: /^[0-9a-f]{40,64}(?=\n)/.exec(text)?.[0], marks: marksIn(text) };
}

/** The marks alone. Outside a sandbox, this starts no process. */
export async function marksOf(git: Git): Promise<string> {
  const linesOf = async (name: string): Promise<string> =>
    ((await git.readOwnFile(name)) ?? '').replace(/^/gm, `${name} `);
  return marksIn((await Promise.all(MARKS.split(' ').map(linesOf))).join('\n'));
}

export async function writeMarks(git: Git, marks: string): Promise<void> {
  await git.execute(['sh', '-ec', WRITE], { input: marks });
}

/** Raw entries of the form `<mode> <object> <stage>\t<name>`. */
export const indexOf = (git: Git): Promise<string[]> => git.entries('ls-files', '--stage', '-z');

/** Gives an index these entries. git checks their names, and reads no file. */
export async function writeIndex(git: Git, entries: string[]): Promise<void> {
  const [present, wanted] = [new Set(await indexOf(git)), new Set(entries)];
  const nameOf = (entry: string): string => entry.slice(entry.indexOf('\t') + 1);
  const differing = [...present, ...wanted].filter((entry) => present.has(entry) !== wanted.has(entry));
  const names = new Set(differing.map(nameOf));
  // Mode 0 removes all the stages of a name.
  const removals = differing.map((entry) => entry.replace(/^\d+/, '0'));
  const additions = entries.filter((entry) => names.has(nameOf(entry)));
  await git.feed([...removals, ...additions], 'update-index', '-z', '--index-info');
}

/** The commits and files that marks and an index name. A submodule's commit is in another repository. */
export const objectsOf = (marks: string, entries: string[]): string[] =>
  [...marks.split('\n'), ...entries.filter((entry) => !entry.startsWith('160000'))].flatMap(
    (line) => line.split(' ')[1] ?? [],
  );
