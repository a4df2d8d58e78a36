import type { Readable } from 'node:stream';
import type { Environment, TextSink } from '@quarterdeck/base';

export interface OutputStream extends TextSink {
  isTTY?: boolean;
  columns?: number;
}

/** The process as a command sees it. `process` itself is one; tests pass their own. */
export interface Terminal {
  stdin: Readable;
  stdout: OutputStream;
  stderr: OutputStream;
  env: Environment;
}

const CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33 };
export type Style = keyof typeof CODES;
export type Paint = (style: Style, text: string) => string;

const noPaint: Paint = (_style, text) => text;

/** Colours only on a terminal, and honours NO_COLOR and FORCE_COLOR. */
export function paintFor(stream: OutputStream, env: Environment): Paint {
  const isWanted = env.FORCE_COLOR ? env.FORCE_COLOR !== '0' : stream.isTTY && env.TERM !== 'dumb';
  return isWanted && !env.NO_COLOR ? (style, text) => `\x1b[${CODES[style]}m${text}\x1b[0m` : noPaint;
}

export const CLEAR_LINE = '\r\x1b[K';

/** A stream that a person reads, as the layout sees it. */
export interface Screen {
  width: number;
  paint: Paint;
  /** The system's unless given. */
  timeZone?: string;
}

/** Undefined for a pipe or a file, whose readers are programs. */
export function screenOf(stream: OutputStream, env: Environment, timeZone?: string): Screen | undefined {
  if (!stream.isTTY) return undefined;
  const width = [stream.columns, Number(env.COLUMNS)].find((columns) => columns && columns > 0) ?? 80;
  return { width, paint: paintFor(stream, env), timeZone };
}

const STATE_STYLES: [RegExp, Style][] = [
  [/^(ok|running|idle|finished|completed)$/i, 'green'],
  [/^(warning|starting|stopping|pending|busy|deleting)$/i, 'yellow'],
  [/^(error|fatal|backoff|failed|disconnected|unknown)$/i, 'red'],
];

/** Colours a word that names a state. */
export function paintState(word: string, paint: Paint): string {
  const style = STATE_STYLES.find(([pattern]) => pattern.test(word))?.[1];
  return style ? paint(style, word) : word;
}

/** Aligned columns under a bold heading, however wide. Scripts read this shape, so it must not change. */
export function formatTable(heading: string[], rows: string[][], paint: Paint = noPaint): string {
  const widths = heading.map((title, column) =>
    rows.reduce((width, row) => Math.max(width, row[column]?.length ?? 0), title.length),
  );
  const line = (cells: string[], style: (cell: string) => string): string =>
    cells
      .map((cell, column) => style(cell) + ' '.repeat(widths[column]! - cell.length))
      .join('  ')
      .trimEnd();
  return [
    line(heading, (title) => paint('bold', title)),
    ...rows.map((row) => line(row, (cell) => paintState(cell, paint))),
  ].join('\n');
}
