import type { Progress } from '@quarterdeck/mcp-core';

/** Unchanged progress is repeated this often, since some clients give up on a silent call. */
const REPEAT_MS = 10_000;

/** Passes on progress that has changed, for a loop that reports at every reading. */
export function whenChanged(report: (update: Progress) => void): (update: Progress) => void {
  let last = { text: '', at: 0 };
  return (update) => {
    const text = JSON.stringify(update);
    if (text === last.text && performance.now() - last.at < REPEAT_MS) return;
    last = { text, at: performance.now() };
    report(update);
  };
}
