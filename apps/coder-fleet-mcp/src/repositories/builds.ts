import { AppError, pollUntil, sleep } from '@quarterdeck/base';
import type { Workspace, Workspaces } from '@quarterdeck/coder-client';
import type { Wait } from './conversation.js';

type Transition = Parameters<Workspaces['startBuild']>[1];
type BuildWait = Wait & { outsideLimit?: <T>(wait: Promise<T>) => Promise<T> };

const ACTIVE = new Set<string | undefined>(['pending', 'starting', 'stopping', 'canceling', 'deleting']);
/** With more waits than this, they share one listing in place of a request each. */
const READ_SINGLY = 4;
const LISTING_PAUSE_MS = 1000;

export const isBuilding = (workspace: Workspace | undefined): boolean =>
  ACTIVE.has(workspace?.latest_build.status);

/** Starts builds and waits for them. A workspace is undefined once it is deleted. */
export class Builds {
  private waits = 0;
  private nextListing: Promise<Workspace[]> | undefined;

  constructor(private readonly workspaces: Pick<Workspaces, 'get' | 'listOwn' | 'startBuild'>) {}

  async begin(transition: Transition, workspace: Workspace, signal: AbortSignal): Promise<Workspace> {
    return { ...workspace, latest_build: await this.workspaces.startBuild(workspace.id, transition, signal) };
  }

  /** The last reading, which is still building if time ran out. */
  async untilEnded(
    workspace: Workspace,
    { signal, deadline, outsideLimit = (wait) => wait }: BuildWait,
  ): Promise<Workspace | undefined> {
    this.waits++;
    const options = { signal, deadline, intervalMs: 100, maxIntervalMs: 2000 };
    const polling = pollUntil(
      () => this.read(workspace, signal),
      (current) => !isBuilding(current),
      options,
    );
    return (await outsideLimit(polling.finally(() => this.waits--))).value;
  }

  /** Coder runs one build of a workspace at a time, so this sits out any that goes another way. */
  async untilFreeFor(
    transition: Transition,
    workspace: Workspace,
    wait: BuildWait,
  ): Promise<Workspace | undefined> {
    const isInTheWay = (current: Workspace | undefined): boolean =>
      isBuilding(current) &&
      (current?.latest_build.transition !== transition || current.latest_build.status === 'canceling');
    const current = isInTheWay(workspace) ? await this.untilEnded(workspace, wait) : workspace;
    if (!isInTheWay(current)) return current;
    throw new AppError(
      'conflict',
      `"${workspace.name}" is still ${current?.latest_build.status}. Nothing was changed.`,
      {
        hint: 'Call again when its build has ended, or with a larger timeout_seconds.',
        retryable: true,
      },
    );
  }

  private async read({ id }: Workspace, signal: AbortSignal): Promise<Workspace | undefined> {
    const listed = this.waits > READ_SINGLY ? (await this.listing()).find((row) => row.id === id) : undefined;
    // A row can slip between two pages, so only Coder's own word proves a deletion.
    const workspace = listed ?? (await this.workspaces.get(id, signal));
    return workspace?.latest_build.status === 'deleted' ? undefined : workspace;
  }

  /** It begins after the question, so it never shows a workspace from before its build. */
  private listing(): Promise<Workspace[]> {
    return (this.nextListing ??= sleep(LISTING_PAUSE_MS).then(() => {
      this.nextListing = undefined;
      return this.workspaces.listOwn();
    }));
  }
}
