import { ok, type Outcome, warning } from '@quarterdeck/mcp-core';

/** One agent's outcome in a dry run. `action` is an order, such as `Stop "fix".` */
export function preview<Data>(
  action: string,
  notes: (string | false | undefined)[],
  data: Data,
): Outcome<Data & { effect: string }> {
  const effect = [action, ...notes].filter(Boolean).join(' ');
  const message = `Would ${effect.charAt(0).toLowerCase()}${effect.slice(1)}`;
  return (notes.some(Boolean) ? warning : ok)(message, { ...data, effect });
}
