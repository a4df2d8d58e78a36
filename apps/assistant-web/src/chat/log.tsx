import { Problem } from '@quarterdeck/boards';
import { Prose } from '@quarterdeck/boards/prose';
import { memo, type ReactNode, useLayoutEffect, useRef } from 'react';
import type { Entry } from '../model/entries.js';
import { ReportCard, SettledApproval, ToolCard } from './cards.js';

/** This near the end counts as being at it. */
const END_PX = 24;

/** `retry` is given to an error that may be tried again. */
export const EntryView = memo(({ entry, retry }: { entry: Entry; retry?: () => void }) => {
  switch (entry.type) {
    case 'user':
      return <p className="user">{entry.text}</p>;
    case 'assistant':
      return entry.report ? <ReportCard report={entry.report} /> : <Prose text={entry.text} />;
    case 'tool':
      return <ToolCard call={entry.call} />;
    case 'approval':
      return entry.state !== 'waiting' && <SettledApproval approval={entry} />;
    case 'error':
      return <Problem text={entry.error.message} retry={retry} />;
    case 'stopped':
      return <p className="note">Stopped.</p>;
  }
});

interface LogProps {
  isBusy: boolean;
  isStale: boolean;
  /** The log goes to its end whenever this changes. */
  jumpKey: unknown;
  children: ReactNode;
}

/** Stays at its end until the person scrolls up. Growth alone never lets go, however fast the text comes. */
export function Log({ isBusy, isStale, jumpKey, children }: LogProps): ReactNode {
  const log = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    const box = log.current!;
    let sticks = true;
    let top = 0;
    const noteScroll = (): void => {
      if (box.scrollHeight - box.scrollTop - box.clientHeight < END_PX) sticks = true;
      else if (box.scrollTop < top) sticks = false;
      top = box.scrollTop;
    };
    const stick = (): void => {
      if (sticks) box.scrollTop = box.scrollHeight;
      top = box.scrollTop;
    };
    const observer = new ResizeObserver(stick);
    for (const each of [box, box.firstElementChild!]) observer.observe(each);
    box.addEventListener('scroll', noteScroll);
    stick();
    return () => {
      observer.disconnect();
      box.removeEventListener('scroll', noteScroll);
    };
  }, [jumpKey]);
  return (
    <div
      className="conversation"
      role="log"
      aria-label="Conversation"
      aria-busy={isBusy}
      tabIndex={0}
      ref={log}
    >
      <div className={isStale ? 'entries stale' : 'entries'}>{children}</div>
    </div>
  );
}
