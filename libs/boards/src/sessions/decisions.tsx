import type { ReactNode } from 'react';
import { hrefOf } from '../model/route.js';
import { hasOpenWork, isUnderWay, type Session, titleOf } from '../model/session.js';
import { Hint } from '../ui/hint.js';
import { DiscardButton, ErrandButton, MergeButton, PublishButton, StopButton } from './actions.js';
import { MergeOutcome } from './merge-outcome.js';
import type { Target } from './merges.js';
import { RequestForm } from './request.js';

export const targetOfSession = (session: Session): Target => ({
  id: session.session_id,
  title: titleOf(session),
  runId: session.run_id,
});

export function SessionActions({ session }: { session: Session }): ReactNode {
  const target = targetOfSession(session);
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

interface Props {
  session: Session;
  showsFailure: boolean;
  /** No other session can be opened from here. */
  isAlone?: boolean;
}

/** What waits for the person, above either tab. */
export function SessionDecisions({ session, showsFailure, isAlone }: Props): ReactNode {
  const { session_id, status, status_reason, requests } = session;
  return (
    <>
      {requests?.map((request) => (
        <section key={request.request_id} className="notice warning stacked" aria-label="Request">
          <strong>
            {request.session_id === session_id ? (
              'The agent'
            ) : isAlone ? (
              'A session that it started'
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
            <ErrandButton className="small" target={targetOfSession(session)} errand="retry">
              Retry
            </ErrandButton>
          )}
        </section>
      )}
      {hasOpenWork(session) && <MergeOutcome target={targetOfSession(session)} />}
    </>
  );
}
