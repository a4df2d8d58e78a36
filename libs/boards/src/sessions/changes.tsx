import { type ReactNode, useMemo } from 'react';
import { useCan } from '../data/access.js';
import { useRead } from '../data/reads.js';
import { DiffFiles } from '../diff/files.js';
import type { DiffPage } from '../model/diff.js';
import { plural } from '../model/format.js';
import { type CommandResult, hasOpenWork, isUnderWay, ORCHESTRATOR, type Session } from '../model/session.js';
import { setQuery } from '../route.js';
import { Hint } from '../ui/hint.js';
import { Live } from '../ui/live.js';
import { Empty } from '../ui/states.js';
import { Search } from '../ui/view.js';
import { ErrandButton } from './actions.js';
import { CommandOutcome } from './command.js';
import { targetOfSession } from './decisions.js';
import { useMergeOf } from './merges.js';
import { useLineComments } from './review.js';

const CHANGES_TOOL = 'get_agent_session_changes';
/** Each read has git look at the whole worktree. */
const [AT_WORK_MS, SETTLED_MS] = [5000, 20_000];

export interface SessionChanges extends DiffPage {
  session_id: string;
  target: string | null;
  check: CommandResult | null;
  conflicts: string[] | null;
  left_out?: string[];
  warnings?: string[];
}

const warningOf = ({ conflicts, warnings = [] }: SessionChanges): string =>
  [...(conflicts ? [] : ['Whether it would conflict is not known.']), ...warnings].join(' ');

const setPath = (path: string): void => setQuery({ path });

interface ReportProps {
  changes: SessionChanges;
  /** Absent if it could not be read. The changes then only show. */
  session?: Session;
  path?: string;
}

const versionOf = (session?: Session): string => `${session?.run_id} ${session?.status}`;

function Conflicts({ changes: { conflicts, target }, session }: ReportProps): ReactNode {
  const hasMergeOutcome = useMergeOf({ id: session?.session_id, runId: session?.run_id }) !== undefined;
  if (!conflicts?.length || hasMergeOutcome || (session && !hasOpenWork(session))) return null;
  return (
    <div className="notice warning stacked">
      <p>
        <strong>
          {plural(conflicts.length, 'file')} would conflict with {target ?? 'its target'}:
        </strong>{' '}
        {conflicts.join(', ')}
      </p>
      {session && !isUnderWay(session.status) && (
        <ErrandButton className="small" target={targetOfSession(session)} errand="resolve">
          Have the agent resolve it
        </ErrandButton>
      )}
    </div>
  );
}

/** The conflicts, the check and the diff. */
export function ChangesReport(props: ReportProps): ReactNode {
  const { changes, session, path } = props;
  const { session_id, check, left_out, file_count, files: listed } = changes;
  const version = versionOf(session);
  const canComment = useCan(ORCHESTRATOR)('resume_agent_session') && session !== undefined;
  const comments = useLineComments(session_id);
  const files = useMemo(
    () => (
      <DiffFiles
        source={{ server: ORCHESTRATOR, tool: CHANGES_TOOL, args: { session_id }, version }}
        page={changes}
        conflicts={changes.conflicts}
        comments={canComment ? comments : undefined}
      />
    ),
    [changes, session_id, version, canComment, comments],
  );
  return (
    <>
      <Conflicts {...props} />
      {check ? (
        <CommandOutcome name="Check" result={check} />
      ) : (
        !(session && isUnderWay(session.status)) && <p className="muted">No check has run on this work.</p>
      )}
      {left_out && (
        <p className="muted">
          <Hint text={`Made by the set-up or the check, and not merged: ${left_out.join(', ')}`} />
        </p>
      )}
      {session && (path ?? (listed?.length ?? 0) < (file_count ?? 0)) && (
        <Search label="Narrow to a folder or file" value={path ?? ''} onChange={setPath} />
      )}
      {files}
    </>
  );
}

function NoWorktree({ session: { worktree } }: { session: Session }): ReactNode {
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

interface Props {
  session: Session;
  /** Narrows the diff to a file or folder. */
  path?: string;
  isStale: boolean;
  /** Shows until they have been read. */
  initial?: SessionChanges;
}

export function Changes({ session, path, isStale, initial }: Props): ReactNode {
  const { session_id, status, worktree } = session;
  const isAtWork = isUnderWay(status);
  const isEnabled = isAtWork || worktree?.removed === false;
  const reading = useRead<SessionChanges>(
    ORCHESTRATOR,
    CHANGES_TOOL,
    { session_id, path },
    {
      everyMs: isAtWork ? AT_WORK_MS : SETTLED_MS,
      isEnabled,
      keepsPrevious: true,
      version: versionOf(session),
      initial: initial && { data: initial },
    },
  );
  if (!isEnabled) return <NoWorktree session={session} />;
  const { data, error } = reading;
  return (
    <Live reading={{ ...reading, warning: data && warningOf(data), error: isStale ? undefined : error }}>
      {(changes) => <ChangesReport changes={changes} session={session} path={path} />}
    </Live>
  );
}
