import { clip } from '@quarterdeck/base';
import { paintState, type Screen } from './terminal.js';
import { shorten, widthOf, wrap } from './text.js';
import { formatValue } from './values.js';
import type { Column } from './view.js';

const GAP = 2;
const EMPTY = '-';
/** More than any screen shows of a text. Measuring the rest would only take time. */
const MAX_TEXT_LENGTH = 1000;
/** Marks that turn the writing direction, and would turn it for the rest of the row. */
const DIRECTION_MARKS = /[\u202a-\u202e\u2066-\u2069]/g;

interface Measured extends Column {
  texts: string[];
  fullWidth: number;
  /** The least that it can do with, until `widen` has shared out what is left. */
  width: number;
}

function measure(column: Column, timeZone: string | undefined): Measured {
  const { kind, heading, minWidth } = column;
  const texts = column.cells.map(({ value }) => {
    const text = formatValue(value, kind, timeZone).replace(DIRECTION_MARKS, '');
    return kind === 'text'
      ? clip(text.replace(/\s+/g, ' ').trim(), MAX_TEXT_LENGTH)
      : text.replace(/\s/g, ' ');
  });
  const fullWidth = texts.reduce((most, text) => Math.max(most, widthOf(text)), heading.length);
  const width = kind === 'text' ? Math.min(fullWidth, Math.max(minWidth, heading.length)) : fullWidth;
  return { ...column, texts, fullWidth, width };
}

const widthOfRow = (columns: Measured[]): number =>
  columns.reduce((sum, { width }) => sum + width + GAP, -GAP);

/** The names, and as many of the other columns as fit, the most useful first. */
function choose(columns: Measured[], room: number): Measured[] {
  const chosen = columns.filter(({ kind }) => kind === 'name');
  const others = columns.filter(({ kind }) => kind !== 'name');
  for (const column of others.sort((a, b) => Number(a.minor) - Number(b.minor)))
    if (chosen.length === 0 || widthOfRow([...chosen, column]) <= room) chosen.push(column);
  return columns.filter((column) => chosen.includes(column));
}

/** Shares the spare room among the shortened columns, in proportion to their least widths. */
function widen(columns: Measured[], room: number): void {
  for (let spare = room - widthOfRow(columns); spare > 0; spare--) {
    const [neediest] = columns
      .filter(({ width, fullWidth }) => width < fullWidth)
      .sort((a, b) => a.width / a.minWidth - b.width / b.minWidth);
    if (!neediest) return;
    neediest.width++;
  }
}

/** One line for each row, within the screen's width unless the names alone are wider. */
export function drawTable(columns: Column[], { width: room, paint, timeZone }: Screen): string {
  const filled = columns
    .map((column) => measure(column, timeZone))
    .filter(({ texts }) => texts.some(Boolean));
  if (filled.length === 0) return '';
  const shown = choose(filled, room);
  widen(shown, room);

  const line = (cellOf: (column: Measured) => string): string =>
    shown
      .map((column) => {
        const cell = cellOf(column);
        return cell + ' '.repeat(Math.max(0, column.width - widthOf(cell)));
      })
      .join(' '.repeat(GAP))
      .trimEnd();
  const rows = filled[0]!.texts.map((_, row) =>
    line(({ texts, cells, kind, width }) => {
      const text = kind === 'text' ? shorten(texts[row]!, width) : texts[row]!;
      const { style } = cells[row]!;
      if (text === '') return paint('dim', EMPTY);
      return style ? paint(style, text) : kind === 'state' ? paintState(text, paint) : text;
    }),
  );
  const hidden = filled.filter((column) => !shown.includes(column)).map(({ heading }) => heading);
  const notice = `No room for: ${hidden.join(', ')}. --json has everything.`;
  return [
    line(({ heading }) => paint('bold', heading.toUpperCase())),
    ...rows,
    ...(hidden.length > 0 ? [paint('dim', wrap(notice, room))] : []),
  ].join('\n');
}
