import { hasScope, type Principal } from '@quarterdeck/auth';
import { countOf } from '@quarterdeck/base';

type Fields = Record<string, unknown>;

interface Preview {
  /** A read-only tool of the same server. */
  tool: string;
  arguments(args: Fields): Fields;
  describe(data: Fields, args: Fields, principal: Principal): string;
}

const listed = (label: string, names: unknown): string[] =>
  Array.isArray(names) && names.length > 0 ? [`${label}: ${names.join(', ')}.`] : [];

/** How to describe the changes that have no dry run, and whose arguments do not say what they touch. */
export const PREVIEWS: Record<string, Preview> = {
  apply_config: {
    tool: 'reload_config',
    arguments: ({ host }) => ({ host }),
    describe({ added, changed, removed }, { groups }) {
      const lines = [
        ...listed('Add', added),
        ...listed('Restart', changed),
        ...listed('Stop and remove', removed),
      ];
      if (lines.length === 0) return 'The files match what is running.';
      return [...lines, ...(groups ? ['Of these, only those named in groups.'] : [])].join('\n');
    },
  },
  delete_all_agent_sessions: {
    tool: 'list_agent_sessions',
    arguments: () => ({ limit: 1 }),
    describe({ total_count }, _, principal) {
      const [whose, holder] = hasScope(principal, 'admin')
        ? ['that has ended, whoever started it,', 'The coordinator holds']
        : ['of yours that has ended,', 'You have'];
      return (
        `Delete every session ${whose} with its results. ` +
        `This cannot be undone. Worktrees and branches stay. ${holder} ${countOf(Number(total_count), 'session')} in all.`
      );
    },
  },
};

/**
 * How to describe the changes whose arguments say it all. Undefined stands for a call that changes nothing.
 * A merge has a dry run, but that runs the checks, which are commands and take minutes.
 */
export const DESCRIPTIONS: Record<string, (args: Fields) => string | undefined> = {
  merge_agent_sessions({ merge_id, into, dry_run }) {
    if (typeof merge_id === 'string' && merge_id !== '') return undefined;
    const target = into ? JSON.stringify(into) : 'the branch that each started from';
    return dry_run === true
      ? `Try merging these sessions into ${target}. That runs their set-up and checks, and moves no branch.`
      : `Merge these sessions into ${target}. Set-up and checks run first, where a session has them.`;
  },
  discard_agent_sessions({ session_ids, delete: alsoDelete }) {
    if (session_ids === undefined) return undefined;
    const deletion = alsoDelete ? ' The sessions and their results are deleted for good.' : '';
    return `Remove the worktrees and branches of these sessions. A git ref keeps the work of each.${deletion}`;
  },
  publish_agent_session: () =>
    "Push the session's branch, and open a pull request if gh is installed. Others can then see the work.",
};
