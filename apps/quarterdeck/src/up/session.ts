import type { Environment } from '@quarterdeck/base';
import { Child, type ChildOptions } from './child.js';

/** What one run of `up` shares, and all that it must undo. */
export class Session {
  /** The processes that have started, failed ones included. */
  readonly children: Child[] = [];
  /** What to tell the user after closing. */
  readonly partingWords: string[] = [];
  private readonly cleanUps: (() => void | Promise<void>)[] = [];

  constructor(
    readonly root: string,
    /** The environment for servers. */
    readonly env: Environment,
    readonly token: string,
    readonly signal: AbortSignal,
  ) {}

  spawn(options: ChildOptions): Child {
    this.signal.throwIfAborted();
    const child = new Child(options);
    this.children.push(child);
    return child;
  }

  /** Runs once every process has ended. */
  onClose(cleanUp: () => void | Promise<void>): void {
    this.cleanUps.push(cleanUp);
  }

  async close(): Promise<void> {
    // Newest first: a server finishes its work while its backend is still there.
    for (const child of this.children.toReversed()) await child.stop();
    for (const cleanUp of this.cleanUps) await cleanUp();
  }
}
