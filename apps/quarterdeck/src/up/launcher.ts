import { type Environment, type Redactor, redactorOf, type Settings } from '@quarterdeck/base';
import { Child, type ChildOptions } from './child.js';

/** Starts the processes of one run of `up`, and undoes all that they needed. */
export class Launcher {
  /** The processes that are running, oldest first. */
  readonly children = new Set<Child>();
  /** What to tell the user after closing. */
  readonly closingNotes: string[] = [];
  private readonly redactor: Redactor;
  private readonly cleanUps: (() => void | Promise<void>)[] = [];

  constructor(
    readonly root: string,
    readonly settings: Settings,
    /** The environment for servers. */
    readonly env: Environment,
    readonly token: string,
    readonly signal: AbortSignal,
    /** Where the processes work, and so a session that names no folder. By default where we do. */
    private readonly cwd?: string,
  ) {
    this.redactor = redactorOf(settings);
  }

  spawn(options: ChildOptions): Child {
    this.signal.throwIfAborted();
    const child = new Child({ cwd: this.cwd, ...options }, this.redactor);
    this.children.add(child);
    void child.ended.then(() => this.children.delete(child));
    return child;
  }

  /** Runs once every process has ended. */
  onClose(cleanUp: () => void | Promise<void>): void {
    this.cleanUps.push(cleanUp);
  }

  async close(): Promise<void> {
    // Newest first: a server finishes its work while its backend is still there.
    for (const child of [...this.children].reverse()) await child.stop();
    for (const cleanUp of this.cleanUps) await cleanUp();
  }
}
