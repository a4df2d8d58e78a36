type Row = Record<string, string | undefined>;

/** What to say of a row in each list that the model asks for. Nothing, if the row needs no mention. */
const MENTIONS: Record<string, (row: Row) => string | undefined> = {
  todos: ({ id, title, overdue }) => `Todo ${id}: ${title}${overdue === 'true' ? ' (overdue)' : ''}`,
  processes: ({ name, state = '' }) =>
    ['FATAL', 'BACKOFF', 'EXITED'].includes(state) ? `Process \`${name}\` is ${state}` : undefined,
  agents: ({ name, attention = '-' }) =>
    `Simulated Coder agent \`${name}\`: ${attention === '-' ? 'has work to review' : attention}`,
  sessions({ session_id, title = session_id, status, request_id, removed, merged_commit }) {
    if (request_id) return `Session "${title}" waits for your answer`;
    if (status === 'failed') return `Session "${title}" has failed`;
    const isOver = status === 'finished' || status === 'idle';
    return isOver && removed === 'false' && !merged_commit
      ? `Session "${title}" has work to merge`
      : undefined;
  },
};

/** Reads a list as tools write it for a model: a table, or a block of `field: value` lines for each row. */
function rowsOf(list: string): Row[] {
  if (list.startsWith('- ')) {
    // Reversed, so that a row's own field wins over a later line that looks like it.
    const fieldsOf = (block: string): string[][] =>
      [...block.matchAll(/^[ -]*(\w+): (.*)$/gm)].map((field) => field.slice(1)).reverse();
    return list
      .split(/^- /m)
      .slice(1)
      .map((block) => Object.fromEntries(fieldsOf(block)) as Row);
  }
  const [heading = [], ...rows] = list.split('\n').map((line) => line.split(' | '));
  return rows
    .filter((cells) => cells.length === heading.length)
    .map((cells) => Object.fromEntries(heading.map((field, at) => [field, cells[at]])));
}

/** The rows of a tool's list that are worth a mention. Undefined if its reply is no such list. */
export function mentionsIn(reply: string): string[] | undefined {
  const found = new RegExp(`^(${Object.keys(MENTIONS).join('|')}):(?: none$|\\n(.*))`, 'ms').exec(reply);
  return found ? rowsOf(found[2] ?? '').flatMap((row) => MENTIONS[found[1]!]!(row) ?? []) : undefined;
}

/** A tool's reply opens with what happened, or with its error. */
export const headlineOf = (reply: string): string => reply.trim().split('\n')[0]!;
