/** A command in a page's `console` block, and the output that the page shows for it. */
export interface Step {
  command: string;
  output: string;
  /** Where that output begins in the page. */
  offset: number;
}

const BLOCK = /(?<=^```console\n).*?^(?=```$)/gms;
/** A command goes on after a line that ends in a backslash. */
const STEP = /^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)/gm;

/** The steps of each `console` block. */
export function blocksOf(page: string): Step[][] {
  return [...page.matchAll(BLOCK)].map(({ 0: block, index: start }) => {
    if (!block.startsWith('$ ')) throw new Error(`A console block must begin with "$ ":\n${block}`);
    return [...block.matchAll(STEP)].map(({ 0: step, 1: command = '', 2: output = '', index }) => ({
      command,
      output,
      offset: start + index + step.length - output.length,
    }));
  });
}

/** The page with other outputs for these steps. */
export function withOutputs(page: string, changes: { step: Step; output: string }[]): string {
  return changes.reduceRight(
    (text, { step, output }) =>
      text.slice(0, step.offset) + output + text.slice(step.offset + step.output.length),
    page,
  );
}
