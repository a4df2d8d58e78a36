import { isRecord } from '@quarterdeck/base';
import type { Envelope } from './outcome.js';

type TableFormat = (heading: string[], rows: string[][]) => string;

/** Padding costs a model tokens and tells it nothing. */
const compactTable: TableFormat = (heading, rows) =>
  [heading, ...rows].map((cells) => cells.map((cell) => cell.replaceAll('|', '\\|')).join(' | ')).join('\n');

const isScalar = (value: unknown): boolean =>
  typeof value === 'string' ? !value.includes('\n') : typeof value !== 'object' || value === null;
const isWordList = (value: unknown): value is unknown[] =>
  Array.isArray(value) &&
  value.length <= 20 &&
  value.every((item) => /^[^\s,]{1,60}$/.test(cellOf(item)) && isScalar(item));

function cellOf(value: unknown): string {
  if (value === undefined || value === null) return '-';
  if (Array.isArray(value)) return value.map(cellOf).join(', ') || '-';
  return typeof value === 'string' ? value : JSON.stringify(value);
}

const indent = (text: string): string => text.replace(/^(?=.)/gm, '  ');

function renderList(items: unknown[], table: TableFormat): string {
  if (items.every(isScalar)) return items.map(cellOf).join('\n');
  const isFlat = (row: unknown): row is Record<string, unknown> =>
    isRecord(row) && Object.values(row).every((cell) => isScalar(cell) || isWordList(cell));
  if (items.every(isFlat)) {
    const heading = [...new Set(items.flatMap((row) => Object.keys(row)))].filter((key) =>
      items.some((row) => row[key] !== undefined),
    );
    return table(
      heading,
      items.map((row) => heading.map((key) => cellOf(row[key]))),
    );
  }
  return items.map((item) => `- ${indent(renderBlock(item, table)).trimStart()}`).join('\n');
}

function renderBlock(value: unknown, table: TableFormat): string {
  if (Array.isArray(value)) return renderList(value, table);
  if (!isRecord(value)) return cellOf(value);
  return Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => {
      if (isScalar(item)) return `${key}: ${cellOf(item)}`;
      const block = renderBlock(item, table);
      if (block === '') return `${key}: none`;
      // Tables and lines stay at the margin, where they cost least and read as they were written.
      return `${key}:\n${isRecord(item) ? indent(block) : block}`;
    })
    .join('\n');
}

/** The facts of `data`, for reading. */
export function renderData(data: unknown, table = compactTable): string {
  return data === undefined ? '' : renderBlock(data, table);
}

/** The message, with the status and next step where there is trouble. */
export function renderHeadline({ status, message, error }: Envelope): string {
  if (!error) return status === 'warning' ? `Warning: ${message}` : message;
  return `Error (${error.code}${error.retryable ? ', retryable' : ''}): ${message}\nNext: ${error.hint}`;
}

/** The text block of a reply. It is derived from the structure, so the two cannot disagree. */
export function renderEnvelope(envelope: Envelope): string {
  return [renderHeadline(envelope), renderData(envelope.data)].filter(Boolean).join('\n');
}
