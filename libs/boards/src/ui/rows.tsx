import { type ReactNode, use, useEffect, useRef, useState } from 'react';
import { CurrentAccess } from '../data/access.js';
import type { List } from '../data/reads.js';
import { Button } from './button.js';
import { Live } from './live.js';

/** Longer than any double click. */
const HOLD_MS = 900;

type Key = string | number;

interface RowsProps<Row> {
  label: string;
  rows: Row[];
  keyOf: (row: Row) => Key;
  classOf?: (row: Row) => string | undefined;
  empty?: ReactNode;
  /** A row's content. Enter on the row clicks its element with `data-open`; a link with class `row-link` fills the row. */
  children: (row: Row) => ReactNode;
}

/**
 * A list that j and k walk through. While the pointer is at work in it, nothing moves: a row that left stays as a faded
 * placeholder, and new ones wait, so that a click cannot hit another row.
 */
export function Rows<Row>({ label, rows, keyOf, classOf, empty, children }: RowsProps<Row>): ReactNode {
  const [held, setHeld] = useState<Row[]>();
  const timer = useRef<number>(undefined);
  useEffect(() => () => clearTimeout(timer.current), []);
  const hold = (): void => {
    setHeld(held ?? rows);
    clearTimeout(timer.current);
    timer.current = setTimeout(() => setHeld(undefined), HOLD_MS);
  };
  // Pages are read one after another, so a row that moved meanwhile can come twice.
  const current = new Map(rows.map((row) => [keyOf(row), row]));
  const shown = new Map(held?.map((row) => [keyOf(row), current.get(keyOf(row)) ?? row]) ?? current);
  if (shown.size === 0) return empty;
  return (
    <ul className="rows" aria-label={label} onPointerDown={hold} onPointerMove={hold}>
      {[...shown].map(([key, row]) => (
        <li key={key} className={classOf?.(row)} data-row tabIndex={-1} inert={!current.has(key)}>
          {children(row)}
        </li>
      ))}
    </ul>
  );
}

/** Every state of a `useList`, with "Show more" under its rows. */
export function PagedList<Row>({
  list,
  children,
}: {
  list: List<Row>;
  children: (rows: Row[]) => ReactNode;
}): ReactNode {
  const { isCutOff } = use(CurrentAccess);
  return (
    <Live reading={list}>
      {({ rows, total, hasMore }) => (
        <>
          {children(rows)}
          {hasMore && isCutOff && (
            <small className="show-more">
              {rows.length} of {total}
            </small>
          )}
          {hasMore && !isCutOff && (
            <Button className="show-more" isBusy={list.isPrevious} onClick={list.showMore}>
              Show more ({rows.length} of {total})
            </Button>
          )}
        </>
      )}
    </Live>
  );
}
