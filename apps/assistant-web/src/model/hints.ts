import type { ServerStatus } from '@quarterdeck/assistant-wire';

export interface ToolFailure {
  code: string;
  hint: string;
  retryable: boolean;
}

const MODEL_TALK = /\w_\w|\b(arguments?|accepted|call|pass)\b/i;

/** A tool's hint is written for a model. Where the code says what a person should do, that replaces the hint. */
export function nextStepAfter({ code, hint, retryable }: ToolFailure, server: string): string {
  // A hint that offers ways to write a value, such as the two readings of a date, suits a person too.
  if (code === 'invalid_input') return MODEL_TALK.test(hint) ? 'Correct it and try again.' : hint;
  if (code === 'authentication') return `\`${server} doctor\` shows the repair.`;
  if (!retryable || code === 'unavailable') return hint;
  return code === 'timeout' ? `Try again. If it lasts, run \`${server} doctor\`.` : 'Try again in a moment.';
}

/** Replaces the names of the servers' tools by their titles. A name without an underscore may be an ordinary word. */
export function withToolTitles(text: string, servers: ServerStatus[]): string {
  const titles = new Map(servers.flatMap(({ tool_titles = {} }) => Object.entries(tool_titles)));
  return text.replace(/[\w/.-]*\w/g, (word) =>
    word.includes('_') && titles.has(word) ? `“${titles.get(word)}”` : word,
  );
}
