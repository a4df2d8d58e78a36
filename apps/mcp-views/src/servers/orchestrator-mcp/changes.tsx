import { type BoardProps, Live, useCan, useRead, View } from '@quarterdeck/boards';
import {
  filtersOf,
  hasOpenWork,
  hrefOf,
  type OpeningCall,
  ORCHESTRATOR,
  rangeOf,
  type Session,
  titleOf,
} from '@quarterdeck/boards/model';
import {
  Changes,
  ChangesReport,
  MergeFollower,
  ReviewButton,
  SessionActions,
  type SessionChanges,
  SessionDecisions,
  StateBadge,
} from '@quarterdeck/boards/sessions';
import type { ReactNode } from 'react';
import { showView } from '../../show-view.js';

const STATUS_TOOL = 'get_agent_session_status';

function ChangesBoard({ call, route: { query } }: Required<BoardProps>): ReactNode {
  const given = call.reply.data as SessionChanges;
  // A later page starts in the middle of a file, so each file is then read by itself.
  const changes = rangeOf(call).offset > 0 ? { ...given, diff: '' } : given;
  const can = useCan(ORCHESTRATOR);
  const reading = useRead<Session>(
    ORCHESTRATOR,
    STATUS_TOOL,
    { session_id: changes.session_id },
    { isEnabled: can(STATUS_TOOL) },
  );
  const session = reading.data?.status === 'not_existent' ? undefined : reading.data;
  return (
    <View
      title={session ? titleOf(session) : `Session ${changes.session_id}`}
      note={session && <StateBadge session={session} />}
      actions={
        session && (
          <>
            {hasOpenWork(session) && can('resume_agent_session') && <ReviewButton session={session} />}
            <SessionActions session={session} />
          </>
        )
      }
    >
      <Live reading={{ ...reading, data: changes }} hidesWarning>
        {() =>
          session ? (
            <>
              <SessionDecisions session={session} showsFailure={false} isAlone />
              <Changes
                session={session}
                path={query.path}
                isStale={reading.isStale}
                initial={query.path === filtersOf(call).path ? changes : undefined}
              />
            </>
          ) : (
            <ChangesReport changes={changes} />
          )
        }
      </Live>
      <MergeFollower />
    </View>
  );
}

function start(call: OpeningCall): string {
  const { session_id, path } = filtersOf(call) as Record<string, string | undefined>;
  return hrefOf('sessions', [session_id ?? '', 'changes'], { path });
}

showView({ server: ORCHESTRATOR, start, Board: ChangesBoard });
