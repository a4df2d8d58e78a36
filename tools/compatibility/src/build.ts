import fs from 'node:fs';
import path from 'node:path';
import { runBin, type RunningBin, startBin } from '@quarterdeck/testing';

export type Environment = Record<string, string>;

export interface Listening {
  bin: RunningBin;
  url: string;
  origin: string;
}

interface PackageJson {
  bin: Record<string, string>;
  exports: Record<string, string | { types: string; default: string }>;
}

/** A built checkout, today's or a release's, which is reached only through its package.json. */
export class Build {
  readonly packageJson: PackageJson;

  constructor(readonly root: string) {
    this.packageJson = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8')) as PackageJson;
  }

  script(bin: string): string {
    const file = this.packageJson.bin[bin];
    if (!file) throw new Error(`The package has no bin named ${bin}.`);
    return path.join(this.root, file);
  }

  run(bin: string, args: string[], env?: Environment): ReturnType<typeof runBin> {
    return runBin(this.script(bin), args, env);
  }

  /** Starts a bin on a free port. It is stopped when `cleanup` runs. */
  async listen(bin: string, args: string[], env: Environment, cleanup: Cleanup): Promise<Listening> {
    const running = startBin(this.script(bin), [...args, '--port', '0'], env);
    cleanup(() => running.stop());
    const url = String((await running.logLine('listening')).url);
    return { bin: running, url, origin: new URL(url).origin };
  }
}

export type Cleanup = (step: () => unknown) => void;

/** Runs the work, and then the steps that it registered, last first, also after a failure. */
export async function withCleanup<T>(work: (cleanup: Cleanup) => Promise<T>): Promise<T> {
  const steps: (() => unknown)[] = [];
  try {
    return await work((step) => steps.unshift(step));
  } finally {
    for (const step of steps) await step();
  }
}
