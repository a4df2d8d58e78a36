import { fork } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';

/** Runs the command lines of built bins one after another in one process, since a start costs far more than a `--help`. */
export class SharedTerminal {
  private readonly child = fork(path.join(import.meta.dirname, 'shared-terminal-process.mjs'), {
    cwd: temporaryFolder(),
    env: cleanEnvironment(),
    execArgv: [],
    stdio: ['ignore', 'pipe', 'inherit', 'ipc'],
  });
  private readonly exited = once(this.child, 'exit');

  /** What the bin prints, on either stream. */
  async run(script: string, args: string[]): Promise<string> {
    this.child.send({ script, args });
    const [output] = await Promise.race([once(this.child, 'message'), this.exited]);
    if (typeof output !== 'string') throw new Error(`${script} ${args.join(' ')} ended the process.`);
    return output;
  }

  async close(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.exited;
  }
}
