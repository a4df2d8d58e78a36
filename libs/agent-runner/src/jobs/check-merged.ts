// The merged result is checked in a checkout of its own, which no earlier run has left anything in.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { makeFolder, writeFileAtomically } from '@quarterdeck/base';
import type { CommandResult, SandboxRules } from '@quarterdeck/coordinator-protocol';
import { runCommand } from '../checks/run-command.js';
import { addCheckout, removeCheckout } from '../git/checkouts.js';
import { deleteFolder } from '../git/delete-folder.js';
import { nameFiles } from '../git/file-names.js';
import { fillSubmodules } from '../git/submodules.js';
import { stateOfCheckout } from '../sandbox/private-records.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { copyFiles } from '../worktrees/copy.js';
import { placed } from '../worktrees/prepare.js';
import type { Recipe, Step } from '../worktrees/recipe.js';
import type { SessionWorktree } from '../worktrees/session-worktree.js';
import type { JobContext } from './job-context.js';

/** Beside each checkout, a file of this ending names its repository. */
const OWNER = '.repository';

export interface MergeVerdict {
  /** Only if it failed. */
  setup?: CommandResult;
  check: CommandResult | null;
  warnings: string[];
}

async function removeScratch(folder: string, home: string): Promise<void> {
  const state = stateOfCheckout({ home }, folder);
  if (fs.existsSync(state)) await deleteFolder(state);
  const left = await removeCheckout(fs.readFileSync(folder + OWNER, 'utf8'), folder);
  if (!left) fs.rmSync(folder + OWNER);
}

/** Removes the checkouts that a killed runner left. */
export async function clearScratch(scratch: string, home: string): Promise<void> {
  const owners = fs.readdirSync(scratch).filter((name) => name.endsWith(OWNER));
  for (const name of owners)
    await removeScratch(path.join(fs.realpathSync(scratch), name.slice(0, -OWNER.length)), home);
}

export async function checkMerged(
  { record, repository }: SessionWorktree,
  { commit, rules }: { commit: string; rules: SandboxRules | undefined },
  recipe: Recipe & { check: Step },
  { scratch, shell, progress }: JobContext,
): Promise<MergeVerdict> {
  const { signal } = shell;
  const { gitFolder } = record.project;
  makeFolder(scratch, 0o700);
  const folder = path.join(fs.realpathSync(scratch), `merge-${randomBytes(6).toString('hex')}`);
  const warnings: string[] = [];
  let sandbox: Sandbox | undefined;
  const run = (what: string, step: Step): Promise<CommandResult> => {
    progress({ activity: `Running the ${what} on the merge of ${record.session_id}.` });
    return runCommand(placed(step, folder, recipe), { ...shell, sandbox });
  };
  writeFileAtomically(folder + OWNER, gitFolder);
  try {
    await addCheckout(repository, folder, { args: ['--detach', commit], signal });
    if (rules) {
      const { sandboxOfMerge } = await import('../sandbox/merge-sandbox.js');
      const onBlocked = (rule: string): void =>
        void warnings.push(
          `The sandbox blocked ${rule}. If it is needed, add it to sandbox.allow, resume the session, and merge again.`,
        );
      sandbox = await sandboxOfMerge(
        repository,
        { folder, commit },
        { rules, groups: shell.groups, onBlocked },
      );
    }
    warnings.push(
      ...(fs.existsSync(path.join(folder, '.gitmodules'))
        ? await fillSubmodules(repository, await repository.gitIn(folder), { signal })
        : []),
      ...(await copyFiles(repository, recipe.copy, folder)).warnings,
    );
    const setup = recipe.setup && (await run('set-up', recipe.setup));
    if (setup && !setup.passed) return { setup, check: null, warnings };
    const git = await repository.gitIn(folder);
    const edited = (): Promise<string[]> =>
      git.entries('diff', '--name-only', '--no-renames', '--ignore-submodules=dirty', '-z', commit, '--');
    // The check must see what would land, and not a lock file that the set-up has mended.
    const bySetup = setup ? await edited() : [];
    if (bySetup.length > 0) await git.run('checkout', '--quiet', '--force', '--detach', commit);
    const check = await run('check', recipe.check);
    if (!check.passed && bySetup.length > 0)
      warnings.push(
        `The set-up changed ${nameFiles(bySetup)}. That is no part of the merge, so it was undone before the check. If the check needs that change, tell the agent to \`git add\` it.`,
      );
    const byCheck = check.passed ? await edited() : [];
    if (byCheck.length === 0) return { check, warnings };
    warnings.push(
      `The check changed ${nameFiles(byCheck)}. That is no part of the merge, so it may have passed on other content.`,
    );
    return { check: { ...check, stale: true }, warnings };
  } finally {
    // What cannot be removed now is tried again at the runner's next start.
    await removeScratch(folder, repository.machine.home).catch(() => undefined);
  }
}
