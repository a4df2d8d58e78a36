import { useMutation } from '@tanstack/react-query';
import { memo, type ReactNode, useLayoutEffect, useRef } from 'react';
import { isUnderWay, type Session } from '../model/session.js';
import { gistOf, noteOf, type SessionEvent, type Step, stepsOf } from '../model/transcript.js';
import { Badge } from '../ui/badge.js';
import { Button } from '../ui/button.js';
import { StaleNotice } from '../ui/live.js';
import { Prose } from '../ui/prose.js';
import { Loading } from '../ui/states.js';
import { toastProblem } from '../ui/toast.js';
import { readWholeText, useTranscript } from './use-transcript.js';

/** A person who has scrolled further than this from the end is reading, so the transcript does not follow. */
const FOLLOW_PX = 40;

function EventText({
  id,
  event,
  children,
}: {
  id: string;
  event: SessionEvent;
  children: (text: string) => ReactNode;
}): ReactNode {
  const whole = useMutation({ mutationFn: () => readWholeText(id, event.offset), onError: toastProblem });
  return (
    <>
      {children(whole.data ?? event.text ?? '')}
      {event.next_text_offset && whole.data === undefined && (
        <Button className="quiet small" isBusy={whole.isPending} onClick={() => whole.mutate()}>
          Show the rest
        </Button>
      )}
    </>
  );
}

const StepView = memo(function StepView({
  id,
  kind,
  event,
  end,
}: { id: string; end?: SessionEvent } & Pick<Step, 'kind' | 'event'>) {
  const title = new Date(event.timestamp).toLocaleString();
  if (kind !== 'tool')
    return (
      <div className={`step step-${kind}`} title={title}>
        <EventText id={id} event={event}>
          {(text) =>
            kind === 'answer' ? <Prose text={text} /> : <p className="as-typed">{noteOf(event.type, text)}</p>
          }
        </EventText>
      </div>
    );
  const gist = event === end ? '' : gistOf(event.text);
  const parts = [...new Set([event, end])].filter((part): part is SessionEvent => Boolean(part?.text));
  return (
    <details className="step step-tool">
      <summary title={title}>
        <span className="one-line">
          <strong>{event.tool ?? 'Tool'}</strong> <code>{event.tool?.includes(gist) ? '' : gist}</code>
        </span>
        {/^Error: /m.test(end?.text ?? '') && <Badge word="error" tone="bad" />}
      </summary>
      {parts.map((part) => (
        <EventText key={part.offset} id={id} event={part}>
          {(text) => <pre tabIndex={0}>{text}</pre>}
        </EventText>
      ))}
    </details>
  );
});

export function Transcript({ session, isStale }: { session: Session; isStale: boolean }): ReactNode {
  const { reading, events, loadOlder, isLoadingOlder } = useTranscript(session);
  const box = useRef<HTMLDivElement>(null);
  const fromEnd = useRef(0);
  const [first, last] = [events[0]?.offset, events.at(-1)?.offset];
  const activity =
    isUnderWay(session.status) &&
    (session.requests?.length ? 'Waiting for an answer…' : (session.status_reason ?? 'Working…'));
  const keepDistanceToEnd = (): void => {
    const { scrollHeight, clientHeight } = box.current!;
    box.current!.scrollTop = scrollHeight - clientHeight - fromEnd.current;
  };
  const measure = (): void => {
    const { scrollHeight, clientHeight, scrollTop } = box.current!;
    fromEnd.current = scrollHeight - clientHeight - scrollTop;
  };
  // Older events come in above what is being read, and new ones below it.
  useLayoutEffect(keepDistanceToEnd, [first]);
  useLayoutEffect(() => (fromEnd.current < FOLLOW_PX ? keepDistanceToEnd() : measure()), [last, activity]);
  return (
    <>
      {reading.error && !isStale && (
        <StaleNotice problem={reading.error} readAt={reading.readAt} reading={reading} />
      )}
      <div
        className="transcript"
        role="log"
        aria-label="Transcript"
        tabIndex={0}
        ref={box}
        onScroll={measure}
      >
        {reading.warning && <p className="muted">{reading.warning}</p>}
        {loadOlder && (
          <Button className="small show-more" isBusy={isLoadingOlder} onClick={loadOlder}>
            Show earlier steps
          </Button>
        )}
        {stepsOf(events).map((step) => (
          <StepView key={step.event.offset} id={session.session_id} {...step} />
        ))}
        {!reading.data && !reading.error && <Loading />}
        {activity ? (
          <p className="muted pulse">{activity}</p>
        ) : (
          reading.data && events.length === 0 && <p className="muted">Nothing was recorded.</p>
        )}
      </div>
    </>
  );
}
