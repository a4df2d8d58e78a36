import { clip } from '@quarterdeck/base';
import type { WorktreeSummary } from '@quarterdeck/coordinator-protocol';
import { formatTable, table, type View } from '@quarterdeck/terminal';
import { whereWorkIs } from '../worktrees/record.js';
import { distinct, type OpenRequest, requestText, requestsView } from './requests.js';
import { formatCost, type Spending } from './usage.js';

export interface TreeRow extends Spending {
  session_id: string;
  parent_session_id: string | null;
  owner?: string;
  status: string;
  agent_name: string | null;
  status_reason?: string;
  duration_ms?: number;
  input_tokens?: number;
  output_tokens?: number;
  title?: string;
  reference?: string;
  requests?: OpenRequest[];
  warnings?: string[];
  worktree?: WorktreeSummary;
}

/** Orders rows that come newest first. Children are under their parent, in the order in which they started. */
function inTreeOrder<Row extends TreeRow>(rows: readonly Row[]): (Row & { label: string })[] {
  const lines = new Map<string, Row & { label: string }>();
  const draw = (row: Row, branch: string, indent: string): void => {
    lines.set(row.session_id, { ...row, label: branch + row.session_id });
    const children = rows.filter(
      (other) => other.parent_session_id === row.session_id && !lines.has(other.session_id),
    );
    children.reverse().forEach((child, index) => {
      const isLast = index === children.length - 1;
      draw(child, indent + (isLast ? '└─ ' : '├─ '), indent + (isLast ? '   ' : '│  '));
    });
  };
  const ids = new Set<string | null>(rows.map((row) => row.session_id));
  // Parent links may loop, and then no row of the loop is a root.
  for (const row of [...rows.filter((each) => !ids.has(each.parent_session_id)), ...rows])
    if (!lines.has(row.session_id)) draw(row, '', '');
  return [...lines.values()];
}

/** The tree for a terminal. */
export const treeView = ({ sessions }: { sessions: (TreeRow & { created_at: string })[] }): View => [
  table(inTreeOrder(sessions), [
    { field: 'label', heading: 'session', kind: 'name' },
    { field: 'title', minWidth: 12 },
    { field: 'owner', kind: 'plain' },
    { field: 'agent_name', heading: 'agent', kind: 'plain' },
    { field: 'status', heading: 'state' },
    { field: 'reference', minWidth: 12 },
    { field: 'worktree', heading: 'work', kind: 'plain', value: ({ worktree }) => whereWorkIs(worktree) },
    { field: 'created_at', heading: 'started', minor: true },
    { field: 'duration_ms', heading: 'time' },
    { field: 'input_tokens', heading: 'tokens in/out', kind: 'plain', value: tokensOf, minor: true },
    { field: 'usage', heading: 'cost', kind: 'plain', value: costOf },
    { field: 'status_reason', heading: 'note', value: noteOf, minWidth: 16 },
  ]),
  ...requestsView(distinct(sessions)),
];

/** Scripts read a pipe's first columns by position, so these come last, and only where a row fills them. */
const EXTRA_COLUMNS: [string, (row: TreeRow) => string | undefined][] = [
  ['COST', costOf],
  ['TITLE', ({ title }) => title],
  ['REFERENCE', ({ reference }) => reference],
  ['WORK', ({ worktree }) => whereWorkIs(worktree)],
  ['OWNER', ({ owner }) => owner],
];

/** The tree for a pipe. */
export function drawTree(rows: readonly TreeRow[]): string {
  if (rows.length === 0) return '';
  const extra = EXTRA_COLUMNS.filter(([, cellOf]) => rows.some(cellOf));
  const heading = [
    'SESSION',
    'AGENT',
    'STATE',
    'TIME',
    'TOKENS IN/OUT',
    'NOTE',
    ...extra.map(([name]) => name),
  ];
  const lines = inTreeOrder(rows).map((row) => [
    row.label,
    ...cellsOf(row),
    ...extra.map(([, cellOf]) => (cellOf(row) ?? '-').replace(/\s+/g, ' ')),
  ]);
  return [formatTable(heading, lines), ...distinct(rows).map(requestText)].join('\n');
}

function costOf({ usage, tree_usage }: TreeRow): string | undefined {
  const [own, tree] = [usage?.cost_usd ?? null, tree_usage?.cost_usd ?? null];
  if (own === null && tree === null) return undefined;
  return formatCost(own) + (tree_usage ? ` (tree ${formatCost(tree)})` : '');
}

function noteOf({ status_reason, warnings = [] }: TreeRow): string {
  return [status_reason ?? '', ...warnings].join(' ').trim();
}

function tokensOf({ input_tokens, output_tokens = 0 }: TreeRow): string | undefined {
  return input_tokens === undefined ? undefined : `${compact(input_tokens)}/${compact(output_tokens)}`;
}

function cellsOf(row: TreeRow): string[] {
  const { agent_name, status, duration_ms } = row;
  return [
    oneLine(agent_name ?? '-'),
    status,
    duration_ms === undefined ? '-' : formatDuration(duration_ms),
    tokensOf(row) ?? '-',
    oneLine(noteOf(row)),
  ];
}

const compact = (count: number): string => count.toLocaleString('en', { notation: 'compact' });
const oneLine = (text: string): string => clip(text.replace(/\s+/g, ' '), 80);

function formatDuration(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  const twoDigits = (count: number): string => String(count % 60).padStart(2, '0');
  if (seconds < 60) return `${Math.floor(ms / 100) / 10}s`;
  if (seconds < 3600) return `${Math.floor(seconds / 60)}m${twoDigits(seconds)}s`;
  return `${Math.floor(seconds / 3600)}h${twoDigits(Math.floor(seconds / 60))}m`;
}
