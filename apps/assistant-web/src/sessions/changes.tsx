import { type ReactNode, useMemo } from 'react';
import { Empty, Hint } from '../components.js';
import { useRead } from '../data/reads.js';
import { useCan } from '../data/status.js';
import { DiffFiles } from '../diff/files.js';
import type { DiffPage } from '../model/diff.js';
import { plural } from '../model/format.js';
import { type CommandResult, hasOpenWork, isUnderWay, ORCHESTRATOR, type Session } from '../model/session.js';
import { setQuery } from '../route.js';
import { Live } from '../ui/live.js';
import { Search } from '../ui/view.js';
import { ErrandButton } from './actions.js';
import { CommandOutcome } from './command.js';
import { type Target, useMergeOf } from './merges.js';
import { useLineComments } from './review.js';

const TOOL = 'get_agent_session_changes';
/** Each read has git look at the whole worktree. */
const [AT_WORK_MS, SETTLED_MS] = [5000, 20_000];

interface SessionChanges extends DiffPage {
  target: string | null;
  check: CommandResult | null;
  conflicts: string[] | null;
  left_out?: string[];
  warnings?: string[];
}

const warningOf = ({ conflicts, warnings = [] }: SessionChanges): string =>
  [...(conflicts ? [] : ['Whether it would conflict is not known.']), ...warnings].join(' ');

const setPath = (path: string): void => setQuery({ path });

interface Props {
  session: Session;
  target: Target;
  /** Narrows the diff to a file or folder. */
  path?: string;
  isStale: boolean;
}

export function Changes({ session, target, path, isStale }: Props): ReactNode {
  const { session_id, status, worktree } = session;
  const isAtWork = isUnderWay(status);
  const version = `${session.run_id} ${status}`;
  const isGone = !worktree || worktree.removed;
  const reading = useRead<SessionChanges>(
    ORCHESTRATOR,
    TOOL,
    { session_id, path },
    {
      everyMs: isAtWork ? AT_WORK_MS : SETTLED_MS,
      isEnabled: !isGone || isAtWork,
      keepsPrevious: true,
      version,
    },
  );
  const canComment = useCan(ORCHESTRATOR)('resume_agent_session');
  const comments = useLineComments(session_id);
  const hasMergeOutcome = useMergeOf(target) !== undefined;
  const { data } = reading;
  const files = useMemo(
    () =>
      data && (
        <DiffFiles
          source={{ server: ORCHESTRATOR, tool: TOOL, args: { session_id }, version }}
          page={data}
          conflicts={data.conflicts}
          comments={canComment ? comments : undefined}
        />
      ),
    [data, session_id, version, canComment, comments],
  );
  if (isGone && !isAtWork) {
    const place = worktree?.merged_commit ?? worktree?.kept_ref;
    const title = worktree?.merged_commit
      ? 'Its work is merged'
      : place
        ? 'Its work was discarded'
        : worktree
          ? 'It changed nothing'
          : 'It has no worktree';
    return <Empty title={title}>{place && <code>git show {place}</code>}</Empty>;
  }
  return (
    <Live
      reading={{
        ...reading,
        warning: data && warningOf(data),
        error: isStale ? undefined : reading.error,
      }}
    >
      {({ check, conflicts, left_out, target: into, file_count, files: listed }) => (
        <>
          {Boolean(conflicts?.length) && !hasMergeOutcome && hasOpenWork(session) && (
            <div className="notice warning stacked">
              <p>
                <strong>
                  {plural(conflicts!.length, 'file')} would conflict with {into ?? 'its target'}:
                </strong>{' '}
                {conflicts!.join(', ')}
              </p>
              {!isAtWork && (
                <ErrandButton className="small" target={target} errand="resolve">
                  Have the agent resolve it
                </ErrandButton>
              )}
            </div>
          )}
          {check ? (
            <CommandOutcome name="Check" result={check} />
          ) : (
            !isAtWork && <p className="muted">No check has run on this work.</p>
          )}
          {left_out && (
            <p className="muted">
              <Hint text={`Made by the set-up or the check, and not merged: ${left_out.join(', ')}`} />
            </p>
          )}
          {(path ?? (listed?.length ?? 0) < (file_count ?? 0)) && (
            <Search label="Narrow to a folder or file" value={path ?? ''} onChange={setPath} />
          )}
          {files}
        </>
      )}
    </Live>
  );
}
