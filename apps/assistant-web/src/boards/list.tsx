import type { ServerStatus } from '@quarterdeck/assistant-wire';
import { type ReactNode, useCallback, useState } from 'react';
import { listRows, type Rows } from '../api.js';
import { type Polled, usePolled } from '../hooks.js';
import { Loading, Problem } from '../components.js';

export interface BoardProps {
  server: ServerStatus;
  /** Rises when the chat has called a tool. */
  changes: number;
}

type List<Row> = Polled<Rows<Row>> & { showMore: () => void };

const STEP = 100;

/** A list tool's rows, kept fresh. `args` must be stable. */
export function useList<Row>(
  { server: { name }, changes }: BoardProps,
  tool: string,
  key: string,
  everyMs: number,
  args?: object,
): List<Row> {
  const [wanted, setWanted] = useState(STEP);
  const read = useCallback(
    async (signal: AbortSignal) => ({
      ...(await listRows<Row>(name, tool, key, args ?? {}, wanted, signal)),
      args,
    }),
    [name, tool, key, args, wanted],
  );
  const { value, ...polled } = usePolled(read, everyMs, changes);
  // The last good reading may be of another filter.
  return {
    ...polled,
    value: value?.args === args ? value : undefined,
    showMore: () => setWanted((count) => count + STEP),
  };
}

/** The loading, failed, empty and filled states of a list. */
export function ListView<Row>({
  list,
  empty,
  children,
}: {
  list: List<Row>;
  empty: ReactNode;
  children: (rows: Row[]) => ReactNode;
}): ReactNode {
  const { value, error, reload, showMore } = list;
  return (
    <>
      <Problem
        text={error && `${error.message}${value ? ' What is shown may be out of date.' : ''}`}
        hint={error ? error.hint : value?.warning}
        retry={reload}
      />
      {!value && !error && <Loading />}
      {value && (value.rows.length > 0 ? <ul className="rows">{children(value.rows)}</ul> : empty)}
      {value && value.rows.length < value.total && (
        <button onClick={showMore}>
          Show more ({value.rows.length} of {value.total})
        </button>
      )}
    </>
  );
}
