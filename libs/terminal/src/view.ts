import type { Style } from './terminal.js';

/**
 * How a value is shown, and what happens to it where room is short. A `name` is something that a person must
 * type, and is never cut or dropped. A `text` is shortened. Any other is shown whole or not at all.
 */
export type Kind = 'name' | 'text' | 'state' | 'time' | 'seconds' | 'milliseconds' | 'plain';

/** One column of a table. Its heading and kind follow from the field's name unless they are given. */
interface ColumnSpec<Row> {
  field: keyof Row & string;
  heading?: string;
  kind?: Kind;
  /** Replaces the field's value. */
  value?: (row: Row) => unknown;
  style?: (row: Row) => Style | undefined;
  /** A `text` is dropped rather than shortened below this: 20 unless given. */
  minWidth?: number;
  /** Minor columns are dropped first. Among equals, the rightmost goes first. */
  minor?: boolean;
}

export interface Column {
  heading: string;
  kind: Kind;
  minWidth: number;
  minor: boolean;
  cells: { value: unknown; style?: Style }[];
}

type Block =
  | { table: Column[] }
  /** Labelled values, one a line. Empty ones are left out, and a list of records becomes a table. */
  | { facts: object; indent?: number }
  /** Sentences, wrapped between words. */
  | { prose: string; style?: Style; indent?: number }
  /** A log, a diff or JSON, printed as it is. */
  | { verbatim: string };

/** What to show on a terminal, whatever its width. Falsy entries are skipped. */
export type View = (Block | false | '' | null | undefined)[];

const KINDS: [RegExp, Kind][] = [
  [/(^|_)(id|name|host)$/, 'name'],
  [/^(state|status)$/, 'state'],
  [/(_at|_since|^time|^timestamp)$/, 'time'],
  [/_seconds$/, 'seconds'],
  [/_ms$/, 'milliseconds'],
  [/(^|_)(url|uri|path|address)$/, 'plain'],
];

/** The kind that a field's name and values suggest. */
export function kindOf(field: string, values: unknown[]): Kind {
  const named = KINDS.find(([pattern]) => pattern.test(field))?.[1];
  const isText = (value: unknown): boolean => typeof value === 'string' || Array.isArray(value);
  return named ?? (values.some(isText) ? 'text' : 'plain');
}

/** @example labelOf('uptime_seconds') // "uptime" */
export const labelOf = (field: string): string => field.replace(/_(at|seconds|ms)$/, '').replaceAll('_', ' ');

/** @example table(jobs, ['name', 'state', { field: 'started_at', minor: true }]) */
export function table<Row extends object>(
  rows: readonly Row[],
  columns: readonly ((keyof Row & string) | ColumnSpec<Row>)[],
): { table: Column[] } {
  return {
    table: columns.map((given) => {
      const spec: ColumnSpec<Row> = typeof given === 'string' ? { field: given } : given;
      const { field, heading = labelOf(field), value = (row: Row): unknown => row[field], style } = spec;
      const values = rows.map(value);
      const { kind = kindOf(field, values), minWidth = 20, minor = false } = spec;
      const cells = rows.map((row, index) => ({ value: values[index], style: style?.(row) }));
      return { heading, kind, minWidth, minor, cells };
    }),
  };
}
