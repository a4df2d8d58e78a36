import type { ReactNode } from 'react';
import type { BoardProps } from '../board.js';
import { useCan } from '../data/access.js';
import { useRead } from '../data/reads.js';
import { hrefOf, type Route } from '../model/route.js';
import { ORCHESTRATOR, type Session, titleOf } from '../model/session.js';
import { Live } from '../ui/live.js';
import { Empty } from '../ui/states.js';
import { Tabs, View } from '../ui/view.js';
import { Activity } from './activity.js';
import { Changes } from './changes.js';
import { SessionActions, SessionDecisions } from './decisions.js';
import { SessionList } from './list.js';
import { ReviewButton } from './review.js';
import { StateBadge } from './state.js';

function SessionView({ id, route }: { id: string; route: Route }): ReactNode {
  const reading = useRead<Session>(ORCHESTRATOR, 'get_agent_session_status', { session_id: id });
  const session = reading.data?.status === 'not_existent' ? undefined : reading.data;
  const can = useCan(ORCHESTRATOR);
  const showsChanges = route.parts[1] === 'changes';
  const tabs = [
    { label: 'Activity', href: hrefOf('sessions', [id]), isCurrent: !showsChanges },
    { label: 'Changes', href: hrefOf('sessions', [id, 'changes']), isCurrent: showsChanges },
  ];
  return (
    <View
      title={session ? titleOf(session) : 'Session'}
      back={{ label: 'Sessions', href: hrefOf('sessions') }}
      note={session && <StateBadge session={session} />}
      actions={session && <SessionActions session={session} />}
      toolbar={
        (showsChanges || session?.worktree) && (
          <>
            <Tabs label="Parts of the session" tabs={tabs} />
            {showsChanges && session?.worktree?.removed === false && can('resume_agent_session') && (
              <ReviewButton session={session} />
            )}
          </>
        )
      }
    >
      <Live reading={reading} hidesWarning>
        {() =>
          session ? (
            <>
              <SessionDecisions session={session} showsFailure={!showsChanges} />
              {showsChanges ? (
                <Changes session={session} path={route.query.path} isStale={reading.isStale} />
              ) : (
                <Activity session={session} isStale={reading.isStale} />
              )}
            </>
          ) : (
            <Empty title="No such session">
              <p>It may have been deleted, or belong to someone else.</p>
            </Empty>
          )
        }
      </Live>
    </View>
  );
}

export function SessionsBoard({ route }: BoardProps): ReactNode {
  const [id] = route.parts;
  return id ? <SessionView key={id} id={id} route={route} /> : <SessionList query={route.query} />;
}
