import './sessions.css';
import type { ReactNode } from 'react';
import { Empty, Hint } from '../components.js';
import { useRead } from '../data/reads.js';
import { useCan } from '../data/status.js';
import { hrefOf, type Route } from '../model/route.js';
import { hasOpenWork, isUnderWay, ORCHESTRATOR, type Session, titleOf } from '../model/session.js';
import { Live } from '../ui/live.js';
import { Tabs, View } from '../ui/view.js';
import { DiscardButton, ErrandButton, MergeButton, PublishButton, StopButton } from './actions.js';
import { Activity } from './activity.js';
import { Changes } from './changes.js';
import { SessionList } from './list.js';
import { MergeOutcome } from './merge-outcome.js';
import type { Target } from './merges.js';
import { RequestForm } from './request.js';
import { ReviewButton } from './review.js';
import { StateBadge } from './state.js';

const targetOf = (session: Session): Target => ({
  id: session.session_id,
  title: titleOf(session),
  runId: session.run_id,
});

function Actions({ session }: { session: Session }): ReactNode {
  const target = targetOf(session);
  if (isUnderWay(session.status)) return <StopButton target={target} />;
  return (
    hasOpenWork(session) && (
      <>
        <DiscardButton target={target} />
        <PublishButton target={target} />
        <MergeButton
          target={target}
          into={session.worktree?.target}
          className={session.status === 'failed' ? undefined : 'primary'}
        />
      </>
    )
  );
}

/** What waits for the person, above either tab. */
function Decisions({ session, showsFailure }: { session: Session; showsFailure: boolean }): ReactNode {
  const { session_id, status, status_reason, requests } = session;
  return (
    <>
      {requests?.map((request) => (
        <section key={request.request_id} className="notice warning stacked" aria-label="Request">
          <strong>
            {request.session_id === session_id ? (
              'The agent'
            ) : (
              <a href={hrefOf('sessions', [request.session_id])}>A session that it started</a>
            )}{' '}
            {request.kind === 'permission' ? 'asks for permission' : 'has a question'}
          </strong>
          <RequestForm request={request} />
        </section>
      ))}
      {showsFailure && status_reason && (status === 'failed' || status === 'stopped') && (
        <section className="notice error stacked" aria-label="Failure">
          <strong>{status === 'failed' ? 'It failed' : 'It was stopped'}</strong>
          <p className="cause as-typed" tabIndex={0}>
            {session.last_check?.passed === false ? <Hint text={status_reason} /> : status_reason}
          </p>
          {status === 'failed' && (
            <ErrandButton className="small" target={targetOf(session)} errand="retry">
              Retry
            </ErrandButton>
          )}
        </section>
      )}
      {hasOpenWork(session) && <MergeOutcome target={targetOf(session)} />}
    </>
  );
}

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
      actions={session && <Actions session={session} />}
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
              <Decisions session={session} showsFailure={!showsChanges} />
              {showsChanges ? (
                <Changes
                  session={session}
                  target={targetOf(session)}
                  path={route.query.path}
                  isStale={reading.isStale}
                />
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

export function Sessions({ route }: { route: Route }): ReactNode {
  const [id] = route.parts;
  return id ? <SessionView key={id} id={id} route={route} /> : <SessionList query={route.query} />;
}
