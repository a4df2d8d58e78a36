import type { Redactor } from '@quarterdeck/base';
import type { CommandResult } from '@quarterdeck/coordinator-protocol';
import { countThatFits, jsonBytes } from '@quarterdeck/mcp-core';
import type { View } from '@quarterdeck/terminal';

const CUT = '\n[…]\n';

/** Cuts out the middle: a program tends to name its first error early, and to sum up at the end. */
function withinBytes(text: string, maxBytes: number): string {
  let shown = text;
  for (let kept = text.length; kept > 0 && jsonBytes(shown) > maxBytes;) {
    kept = Math.max(0, Math.floor((kept * maxBytes) / jsonBytes(shown)) - 1);
    const head = Math.floor(kept / 3);
    shown =
      text.slice(0, head).replace(/[\ud800-\udbff]$/, '') +
      CUT +
      text.slice(text.length - (kept - head)).replace(/^[\udc00-\udfff]/, '');
  }
  return shown;
}

/** A set-up or check for a reply: masked by shape, and then cut to about `maxBytes`. */
export function shownCommand(
  { command, passed, exit_status, timed_out, output }: CommandResult,
  redactor: Redactor,
  maxBytes: number,
): CommandResult {
  const shown = redactor.mask(command, { byShape: true, maxLength: Math.max(60, Math.floor(maxBytes / 8)) });
  const room = Math.max(40, maxBytes - jsonBytes(shown));
  return {
    command: shown,
    passed,
    exit_status,
    timed_out,
    output: withinBytes(redactor.mask(output, { byShape: true }), room),
  };
}

/** A runner's warnings for a reply. They may quote a program's output. */
export function shownWarnings(warnings: string[], redactor: Redactor, maxBytes = 2000): string[] {
  const maxLength = Math.min(1000, Math.max(100, Math.floor(maxBytes)));
  const all = warnings.map((text) => redactor.mask(text, { byShape: true, maxLength }));
  const count = countThatFits(all, maxBytes);
  return count < all.length
    ? [...all.slice(0, count), `There are ${all.length - count} more warnings.`]
    : all;
}

/** @example 'exit status 1' */
export const endOf = ({
  exit_status,
  timed_out,
}: Pick<CommandResult, 'exit_status' | 'timed_out'>): string =>
  exit_status === null
    ? `ended by ${timed_out ? 'its time limit' : 'a signal'}`
    : `exit status ${exit_status}`;

/** What a set-up or check printed, unless it passed. */
export const failureView = (
  result: (Omit<CommandResult, 'passed' | 'stale'> & { passed: boolean | null }) | null | undefined,
): View =>
  result?.passed === false
    ? [{ prose: `$ ${result.command}`, style: 'dim' }, { verbatim: result.output.trimEnd() }]
    : [];
