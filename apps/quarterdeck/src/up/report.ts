import { TOKEN_SETTING } from '@quarterdeck/auth';
import { clip, type Settings, tokenFileIn } from '@quarterdeck/base';
import {
  formatTable,
  type Paint,
  paintFor,
  screenOf,
  table,
  type Terminal,
  type View,
} from '@quarterdeck/terminal';
import { draw } from '@quarterdeck/terminal/commands';
import type { Demo } from '../demo/demo.js';
import { tourOf } from '../demo/tour.js';
import type { ReportRow, StartedServer } from './serve.js';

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

function notesOn({ backend, error, name, note }: ReportRow): string[] {
  const notes = [error?.hint];
  if (note) {
    notes.push(note);
  } else if (backend?.origin === 'example') {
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

/** The fixed form, which scripts may read. A result that its cell cuts is repeated in the notes. */
function pipedReport(rows: ReportRow[], paint: Paint): string {
  const cells = formatTable(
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
  const notes = rows.flatMap((row) => {
    const lines = [...(resultOf(row).length > RESULT_WIDTH ? [row.message] : []), ...notesOn(row)];
    return lines.length > 0 ? [paint('bold', row.name), ...lines].join('\n  ') : [];
  });
  return [cells, ...(notes.length > 0 ? [notes.join('\n')] : [])].join('\n\n');
}

/** A screen has no room for the results beside the addresses, so they lead each server's notes. */
function viewOf(rows: ReportRow[]): View {
  return [
    table(rows, [
      { field: 'name', heading: 'server' },
      { field: 'url', heading: 'address', kind: 'name', value: ({ url }) => url ?? 'not running' },
      'status',
      { field: 'backend', minWidth: 12, value: backendCell },
    ]),
    ...rows.flatMap((row): View => [
      { prose: row.name, style: 'bold' },
      { prose: [resultOf(row), ...notesOn(row)].join('\n'), indent: 2 },
    ]),
  ];
}

/** The table, what to know or do about each server, and the closing words. */
export function formatReport(
  rows: ReportRow[],
  closing: string,
  { stdout, env }: Pick<Terminal, 'stdout' | 'env'>,
): string {
  const screen = screenOf(stdout, env);
  return screen
    ? `${draw(viewOf(rows), screen)}\n\n${draw([{ prose: closing }], screen)}`
    : `${pipedReport(rows, paintFor(stdout, env))}\n\n${closing}`;
}

/** Prints the report on `started`, whose last is the assistant. It names the token's place, never the token. */
export function printReport(
  started: StartedServer[],
  { settings, json, demo }: { settings: Settings; json?: boolean; demo?: Demo['places'] },
  terminal: Terminal,
): void {
  const rows = started.map(({ row }) => row);
  const { link } = started.at(-1)!;
  const tokenFile = settings.get(TOKEN_SETTING) ? undefined : tokenFileIn(settings.home);
  if (json) {
    const assistant = { ...rows.at(-1), link };
    terminal.stdout.write(
      `${JSON.stringify({ servers: rows.slice(0, -1), assistant, token_file: tokenFile, demo })}\n`,
    );
    return;
  }
  const paragraphs = [
    demo && tourOf(demo),
    link && `Open ${link}`,
    `Clients send "Authorization: Bearer TOKEN"; the token is in ${tokenFile ?? 'MCP_AUTH_TOKEN'}.\nCtrl+C stops everything.`,
  ];
  const closing = started.some(({ child }) => child)
    ? paragraphs.filter(Boolean).join('\n\n')
    : 'No server started.';
  terminal.stdout.write(`${formatReport(rows, closing, terminal)}\n`);
}
