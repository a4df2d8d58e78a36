import type { Git } from '../git/git.js';

const SHOW = `
name=$1 tip=$2 own=refs/heads/$3 ref=refs/heads/$1 shown=refs/quarterdeck/shown/$1

# Gives the commit $2 of the branch $1 another name, unless HEAD has it.
keep() {
  git merge-base --is-ancestor "$2" HEAD || git update-ref "$1-$(printf %.8s "$2")" "$2"
}

# An agent that is on the branch is put back on its own, or its files would seem to undo the new commits.
if [ "$(git symbolic-ref -q HEAD)" = "$ref" ]; then
  if old=$(git rev-parse -q --verify "$own"); then keep "$own" "$old"; fi
  git update-ref "$own" HEAD
  git symbolic-ref HEAD "$own"
fi
if old=$(git rev-parse -q --verify "$ref") && [ "$old" != "$tip" ]; then
  [ "$old" = "$(git rev-parse -q --verify "$shown")" ] || git merge-base --is-ancestor "$old" "$tip" || keep "$ref" "$old"
fi
printf 'update %s %s\\n' "$ref" "$tip" "$shown" "$tip" | git update-ref --no-deref --stdin

# git refuses to check out a branch that another worktree is on, as the user's checkout usually is.
other=$GIT_DIR/worktrees/target
mkdir -p "$other"
echo "ref: $ref" >"$other/HEAD"
echo ../.. >"$other/commondir"
echo "$4/.git" >"$other/gitdir"
: >"$other/locked"`;

/** Sets a private repository's copy of one of the user's branches. No commit of the agent loses its last name. */
export async function showBranch(
  git: Git,
  { branch, tip, ownBranch, root }: { branch: string; tip: string; ownBranch: string; root: string },
): Promise<void> {
  await git.execute(['sh', '-ec', SHOW, 'sh', branch, tip, ownBranch, root]);
}
