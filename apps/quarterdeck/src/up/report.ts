import { clip } from '@quarterdeck/base';
import { formatTable, type Paint } from '@quarterdeck/terminal';
import type { ReportRow } from './serve.js';

const RESULT_WIDTH = 90;

function backendCell({ backend, read_only, url }: ReportRow): string {
  if (!backend) return url && read_only ? '(read-only)' : '-';
  const labels: Record<string, string> = { example: 'private supervisord', simulated: 'simulated Coder' };
  const remarks = [backend.origin === 'found' && 'found', read_only && 'read-only'].filter(Boolean);
  return (labels[backend.origin] ?? backend.address) + (remarks.length > 0 ? ` (${remarks.join(', ')})` : '');
}

function resultOf({ tool, message }: ReportRow): string {
  return `${tool ? `${tool}: ` : ''}${message}`.replace(/\s+/g, ' ');
}

function notesOn(row: ReportRow): string[] {
  const { backend, error, name } = row;
  const notes = [resultOf(row).length > RESULT_WIDTH && row.message, error?.hint];
  if (backend?.origin === 'example') {
    notes.push(`A real supervisord runs examples/ at ${backend.address}; mailer crashes on purpose.`);
  } else if (backend?.origin === 'simulated') {
    notes.push(`The Coder at ${backend.address} is simulated: no workspace or agent in it is real.`);
  } else if (name === 'supervisord-mcp' && backend && backend.origin !== 'configured') {
    notes.push(
      `To control this daemon, set SUPERVISORD_URL=${backend.address}. For one to play with, add --demo.`,
    );
  } else if (name === 'orchestrator-mcp' && backend?.origin === 'default') {
    notes.push('`orchestrator-mcp doctor` shows which agents it can start, and how to add one.');
  }
  return notes.filter((note) => typeof note === 'string');
}

/** The table, then what to know or do about each server. */
export function formatReport(rows: ReportRow[], paint: Paint): string {
  const table = formatTable(
    ['SERVER', 'ADDRESS', 'BACKEND', 'STATUS', 'RESULT'],
    rows.map((row) => [
      row.name,
      row.url ?? 'not running',
      backendCell(row),
      row.status,
      clip(resultOf(row), RESULT_WIDTH),
    ]),
    paint,
  );
  const notes = rows
    .filter((row) => notesOn(row).length > 0)
    .map((row) => [paint('bold', row.name), ...notesOn(row)].join('\n  '));
  return [table, ...(notes.length > 0 ? [notes.join('\n')] : [])].join('\n\n');
}
