import type { Command } from '../repositories/conversation.js';

const GIT_STEP =
  /(\S?)[ \t]*\bgit\b([^;&|\n]{0,200}?)\s(commit|merge|rebase|cherry-pick|revert|am|stash|checkout|switch|push)(?![\w-])([^;&|\n]*)/g;
/** A pipe can hide a push's exit status. */
const PUSH_FAILURE = /\[(remote )?rejected\]|failed to push|^fatal:/m;

/** Whether `git push` with these arguments sends the branch that is checked out, as far as that is known. */
function sendsBranch(args: string[], branch: string | undefined): boolean {
  if (args.some((arg) => /^(--dry-run|--delete|--tags|-n|-d)$/.test(arg))) return false;
  const [, refspec] = args.filter((arg) => !/^-|[<>]/.test(arg));
  return !branch || [undefined, 'HEAD', branch].includes(refspec?.split(':')[0]);
}

/**
 * Whether the commands, oldest first, may have left work that is in git but was not pushed. Coder sees
 * neither local commits nor stashes. In doubt the answer is yes.
 */
export function mayHaveLocalCommits(commands: Command[]): boolean {
  let isAhead = false;
  let stashes = 0;
  let branch: string | undefined;
  for (const { line, output, hasSucceeded } of commands) {
    for (const [, before = '', options = '', step, rest = ''] of line.matchAll(GIT_STEP)) {
      const args: string[] = rest.match(/\S+/g) ?? [];
      const [first = ''] = args;
      if (step === 'push') {
        const isCommand = /^[;&|(]?$/.test(before) && /^(\s+-[cC]\s+\S+)*$/.test(options);
        if (isCommand && hasSucceeded && !PUSH_FAILURE.test(output) && sendsBranch(args, branch))
          isAhead = false;
      } else if (step === 'stash') {
        if (first === 'pop') stashes -= Number(hasSucceeded && stashes > 0);
        else if (!/^(list|show|apply|drop|clear)$/.test(first)) stashes++;
      } else if (step !== 'checkout' && step !== 'switch') isAhead = true;
      else if (!args.includes('--')) {
        // A new branch made here takes the commits along. Otherwise they stay behind.
        if (isAhead && !(/^-[bc]$/.test(first) && args.length === 2)) return true;
        branch = args.find((arg) => !arg.startsWith('-'));
      }
    }
  }
  return isAhead || stashes > 0;
}
