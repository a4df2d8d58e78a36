import { Deadline, pollUntil } from '@quarterdeck/base';
import { Comparison } from './comparison.js';
import { newMachine } from './machine.js';
import { openShell } from './shell.js';
import type { Step } from './steps.js';

const REPEAT_MS = 60_000;

export interface Instructions {
  /** Commands that the reader leaves running, each with the text that says it is ready. A new terminal follows. */
  servers?: Record<string, string>;
  /** Commands that the reader is told to repeat, because they show something that takes a moment. */
  repeated?: string[];
}

export interface Difference {
  step: Step;
  /** What the page should show. */
  output: string;
}

/** Does what a reader would, and gives the steps whose output is wrong. A failure needs an `echo $?` after it. */
export async function follow(
  steps: Step[],
  { servers = {}, repeated = [] }: Instructions = {},
): Promise<Difference[]> {
  const machine = newMachine();
  const comparison = new Comparison();
  const differences: Difference[] = [];
  const shells = [await openShell(machine.clone, machine.env)];
  try {
    for (const [at, step] of steps.entries()) {
      const ready = servers[step.command];
      // A default port may be in use on this machine.
      const command = machine.toReal(comparison.toReal(step.command)) + (ready ? ' --port 0' : '');
      const run = async (): Promise<{ real: string; status: number; matches: boolean }> => {
        const { output, status } = await shells.at(-1)!.run(command, ready);
        const real = machine.toShown(output);
        return { real, status, matches: comparison.matches(step.output, real) };
      };
      const deadline = Deadline.in(repeated.includes(step.command) ? REPEAT_MS : 0);
      const { value } = await pollUntil(run, ({ matches }) => matches, { deadline, intervalMs: 3000 });
      if (value.status !== 0 && steps[at + 1]?.command !== 'echo $?')
        throw new Error(`\`${step.command}\` exited with ${value.status}:\n${value.real}`);
      if (!value.matches) differences.push({ step, output: comparison.rewrite(step.output, value.real) });
      if (ready) shells.push(await openShell(machine.clone, machine.env));
    }
    return differences;
  } finally {
    await Promise.all(shells.map((shell) => shell.close()));
  }
}
