import type { ReactNode } from 'react';
import { plural } from '../model/format.js';
import type { CommandResult } from '../model/session.js';
import { Badge } from '../ui/badge.js';

function endOf({ passed, exit_status, timed_out, stale, attempts = 1 }: CommandResult): string {
  const ending = timed_out
    ? 'ran out of time'
    : exit_status === null
      ? 'ended by a signal'
      : `exit status ${exit_status}`;
  const doubt = stale ? 'files have changed since' : stale === null && 'files may have changed since';
  return [passed === false && ending, doubt, attempts > 1 && plural(attempts, 'attempt')]
    .filter(Boolean)
    .join(', ');
}

/** How a check or a set-up ended. The output of one that failed is open. */
export function CommandOutcome({ name, result }: { name: string; result: CommandResult }): ReactNode {
  const { passed, stale, command, output } = result;
  const word = passed === false ? 'failed' : stale ? 'outdated' : 'passed';
  return (
    <details className="command" open={passed === false}>
      <summary>
        <strong>{name}</strong>{' '}
        <Badge word={word} tone={passed === false ? 'bad' : stale ? 'busy' : 'good'} /> <code>{command}</code>{' '}
        <small>{endOf(result)}</small>
      </summary>
      <pre aria-label={`${name} output`} tabIndex={0}>
        {output || 'It printed nothing.'}
      </pre>
    </details>
  );
}
