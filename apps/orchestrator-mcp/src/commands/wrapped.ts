import { screenOf, type Terminal } from '@quarterdeck/terminal';
import { draw } from '@quarterdeck/terminal/commands';

/** Prints sentences, which at a terminal are wrapped to its width. */
export function printWrapped({ stdout, env }: Terminal, prose: string): void {
  const screen = screenOf(stdout, env);
  stdout.write(`${screen ? draw([{ prose }], screen) : prose}\n`);
}
