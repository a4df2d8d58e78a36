import { countOf, withControlsVisible } from '@quarterdeck/base';
import { commandFor } from '@quarterdeck/mcp-core';
import { paintFor, screenOf, type Terminal, type View } from '@quarterdeck/terminal';
import { draw, formatValue } from '@quarterdeck/terminal/commands';
import type { Inbox } from './inbox.js';

const STYLES = { high: 'red', normal: 'yellow', low: 'dim' } as const;

/** Programs and agents wrote most of this text, so it gets no line and no control character of its own. */
const plain = (text: string): string => withControlsVisible(text.replace(/[\t\n]/g, ' '));

function itemView(item: Inbox['items'][number], dotenv: string | undefined): View {
  const { server, kind, urgency, subject, title, host, owner, since, summary, next } = item;
  const remarks = [
    host && `on ${host}`,
    owner && `of ${owner}`,
    since && `since ${formatValue(since, 'time', undefined)}`,
  ].filter(Boolean);
  const heading = `${kind.replaceAll('_', ' ')}: ${subject}${title ? ` "${title}"` : ''}`;
  const command = commandFor(server, next.tool, { ...next.arguments, ...(dotenv && { dotenv }) });
  return [
    {
      prose: plain(remarks.length > 0 ? `${heading} (${remarks.join(', ')})` : heading),
      style: STYLES[urgency],
    },
    { prose: plain(summary), indent: 2 },
    { verbatim: `  $ ${plain(command)}` },
  ];
}

function conclusionOf({ items, servers, problems }: Inbox): string {
  if (problems.length > 0) return `Found ${countOf(items.length, 'item')}, and there may be more.`;
  if (items.length > 0) return `${countOf(items.length, 'item needs', 'items need')} you.`;
  return servers.length > 0 ? `Nothing needs you in ${servers.join(', ')}.` : 'No server is set up.';
}

/** The inbox for a person. Each command reads the same `dotenv` as this one did. */
export function showInbox(inbox: Inbox, { stdout, env }: Terminal, dotenv: string | undefined): string {
  const screen = screenOf(stdout, env) ?? { width: Infinity, paint: paintFor(stdout, env) };
  const problems = inbox.problems.map(({ server, message, hint }): View => [
    { prose: plain(`${server} could not be read in full: ${message}`), style: 'red' },
    { prose: plain(`Next: ${hint}`), indent: 2 },
  ]);
  return [...inbox.items.map((item) => itemView(item, dotenv)), ...problems, [{ prose: conclusionOf(inbox) }]]
    .map((view) => draw(view, screen))
    .join('\n\n');
}
