import { type ReactNode, useEffect, useLayoutEffect, useRef, useState } from 'react';
import { useCan } from '../data/access.js';
import { Button } from '../ui/button.js';
import { Hint } from '../ui/hint.js';
import { Live } from '../ui/live.js';
import { type Log, useLog } from './use-log.js';

/** How near an end of the box counts as being there. */
const NEAR_PX = 24;
const GAPS = {
  certain: 'Lines are missing here: the log was rotated or cleared.',
  possible: 'Lines are missing here if the log was rotated.',
};

interface LinesProps {
  log: Log;
  takesBefore: boolean;
  isFollowing: boolean;
  onFollow: (isFollowing: boolean) => void;
}

function Lines({ log, takesBefore, isFollowing, onFollow }: LinesProps): ReactNode {
  const { chunks, older, isBehind, cursor } = log.buffer;
  const box = useRef<HTMLDivElement>(null);
  const top = useRef<{ element: HTMLElement; offset: number }>(undefined);
  const lastScroll = useRef(0);
  useLayoutEffect(() => {
    const element = box.current!;
    const before = top.current;
    // Older lines push down what was first, and the view moves with it.
    if (isFollowing) element.scrollTop = element.scrollHeight;
    else if (before?.element.isConnected && before.element.offsetTop !== before.offset)
      element.scrollTop += before.element.offsetTop - before.offset;
    const first = element.querySelector('pre');
    top.current = first ? { element: first, offset: first.offsetTop } : undefined;
  }, [chunks, isFollowing]);
  useEffect(() => {
    if (!isFollowing) return undefined;
    const element = box.current!;
    const observer = new ResizeObserver(() => (element.scrollTop = element.scrollHeight));
    observer.observe(element);
    return () => observer.disconnect();
  }, [isFollowing]);
  const hasOlder = takesBefore && older !== undefined;
  // With lines or a cursor, a warning is advice for a model's next call.
  const whyEmpty = cursor ? undefined : log.reading.warning;
  return (
    <div className="log-frame">
      <div
        ref={box}
        className="process-log"
        role="log"
        aria-label="Log"
        aria-live="off"
        tabIndex={0}
        onScroll={({ currentTarget: { scrollTop, scrollHeight, clientHeight } }) => {
          // New lines can arrive between our own scroll and its event, so only a move upwards ends following.
          const isUpwards = scrollTop < lastScroll.current;
          lastScroll.current = scrollTop;
          if (scrollHeight - scrollTop - clientHeight < NEAR_PX) onFollow(true);
          else if (isUpwards) onFollow(false);
          if (hasOlder && isUpwards && scrollTop < NEAR_PX) log.loadOlder();
        }}
      >
        {hasOlder && (
          <Button
            className="small"
            isBusy={log.isLoadingOlder}
            onClick={() => {
              onFollow(false);
              log.loadOlder();
            }}
          >
            Load older lines
          </Button>
        )}
        {chunks.map(({ id, lines, gap }) => (
          <div key={id}>
            {gap && <p className="log-note">{GAPS[gap]}</p>}
            {lines.length > 0 && <pre>{`${lines.join('\n')}\n`}</pre>}
          </div>
        ))}
        {chunks.length === 0 && (
          <p className="log-note">{whyEmpty ? <Hint text={whyEmpty} /> : 'Nothing has been written here.'}</p>
        )}
        {isBehind && !isFollowing && <p className="log-note">There are newer lines.</p>}
      </div>
      {!isFollowing && (
        <button className="small primary" onClick={() => onFollow(true)}>
          Follow
        </button>
      )}
    </div>
  );
}

/** A log that follows new lines while it is scrolled to its end, and otherwise stays put. */
export function ProcessLog({ server, args }: { server: string; args: object }): ReactNode {
  const [isFollowing, setFollowing] = useState(true);
  const log = useLog(server, args, isFollowing);
  const takesBefore = useCan(server)('get_logs', 'before');
  return (
    <Live reading={log.reading} hidesWarning>
      {() => <Lines log={log} takesBefore={takesBefore} isFollowing={isFollowing} onFollow={setFollowing} />}
    </Live>
  );
}
