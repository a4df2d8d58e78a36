import type { ReactNode } from 'react';
import type { Reading } from '../data/polling.js';
import { Button } from './button.js';
import { Hint } from './hint.js';
import { Loading } from './states.js';
import { Ago } from './time.js';

interface NoticeProps {
  problem: { message: string; hint?: string; code?: string };
  /** When what is shown was true. */
  readAt?: number | string | null;
  reading: Pick<Reading<unknown>, 'retry' | 'isRetrying'>;
}

export function StaleNotice({ problem, readAt, reading }: NoticeProps): ReactNode {
  return (
    <div className={readAt || problem.code === 'pending' ? 'notice warning stale-notice' : 'notice error'}>
      <p>
        {readAt && (
          <strong>
            Out of date: read <Ago time={readAt} countsSeconds />.{' '}
          </strong>
        )}
        <span role="alert">
          {problem.message} <Hint text={problem.hint} />
        </span>
      </p>
      <Button className="small" isBusy={reading.isRetrying} onClick={reading.retry}>
        Try again
      </Button>
    </div>
  );
}

interface Props<Data> {
  reading: Reading<Data>;
  /** Leaves out the reply's warning, where the view says the same in its own way. */
  hidesWarning?: boolean;
  children: (data: Data) => ReactNode;
}

/** The loading, failed, stale and current states of a reading. Stale data fades, under its age and the cause. */
export function Live<Data>({ reading, hidesWarning, children }: Props<Data>): ReactNode {
  const { data, error, warning, readAt, isStale } = reading;
  return (
    <>
      {error && <StaleNotice problem={error} readAt={readAt} reading={reading} />}
      {!error && warning && !hidesWarning && (
        <p className="notice warning">
          <span>
            <Hint text={warning} />
          </span>
        </p>
      )}
      {data === undefined ? (
        !error && <Loading />
      ) : (
        <div className={isStale ? 'live stale' : 'live'}>{children(data)}</div>
      )}
    </>
  );
}
