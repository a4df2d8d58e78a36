// Times whole commands from inside a terminal, so that opening the terminal is in none of the times.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { medians } from '../harness.js';

export interface Plan {
  commands: Record<string, [program: string, ...args: string[]]>;
  samples: number;
}

const file = process.argv[2]!;
const { commands, samples } = JSON.parse(fs.readFileSync(file, 'utf8')) as Plan;
if (!process.stdout.isTTY) throw new Error('This must run in a terminal.');

const probes = Object.entries(commands).map(([name, [program, ...args]]) => {
  const probe = (): Promise<number> => {
    const start = performance.now();
    if (spawnSync(program, args, { stdio: 'inherit' }).status !== 0) throw new Error(`${name} failed.`);
    return Promise.resolve(performance.now() - start);
  };
  return [name, probe] as const;
});
fs.writeFileSync(file, JSON.stringify(await medians(Object.fromEntries(probes), { warmUp: 1, samples })));
