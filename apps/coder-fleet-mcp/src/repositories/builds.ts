import { AppError, pollUntil, sleep } from '@quarterdeck/base';
import type { NewBuild, Workspace, Workspaces } from '@quarterdeck/coder-client';
import { hasStatus, unlessStatus } from '@quarterdeck/coder-client/rules';
import type { BuildWait } from './conversation.js';
import type { ProjectRepository } from './project-repository.js';

type Transition = NewBuild['transition'];

const ACTIVE = new Set<string | undefined>(['pending', 'starting', 'stopping', 'canceling', 'deleting']);
/** With more waits than this, they share one listing in place of a request each. */
const READ_SINGLY = 4;
const LISTING_PAUSE_MS = 1000;

export const isBuilding = (workspace: Workspace | undefined): boolean =>
  ACTIVE.has(workspace?.latest_build.status);

export const isBeingDeleted = (workspace: Workspace): boolean =>
  isBuilding(workspace) && workspace.latest_build.transition === 'delete';

/** Starts builds and waits for them. A workspace is undefined once it is deleted. */
export class Builds {
  private waits = 0;
  private nextListing: Promise<Workspace[]> | undefined;

  constructor(
    private readonly workspaces: Pick<Workspaces, 'get' | 'listOwn' | 'startBuild' | 'cancelBuild'>,
    private readonly projects: Pick<ProjectRepository, 'sameRoleIn'>,
  ) {}

  async begin(transition: Transition, workspace: Workspace, signal: AbortSignal): Promise<Workspace> {
    const build = await this.plan(transition, workspace, signal);
    const send = (json: NewBuild): ReturnType<Workspaces['startBuild']> =>
      this.workspaces.startBuild(workspace.id, json, signal);
    try {
      const latest_build = await send(build).catch((error: unknown) => {
        // A newer version's preset may set a parameter that cannot change any more.
        if (!hasStatus(error, 400) || !build.template_version_preset_id) throw error;
        return send({ ...build, template_version_preset_id: undefined });
      });
      return { ...workspace, latest_build };
    } catch (error) {
      // A chat may have begun the same build just before us.
      const current = hasStatus(error, 409) ? await this.workspaces.get(workspace.id, signal) : undefined;
      const { id, transition: theirs } = current?.latest_build ?? {};
      if (current && theirs === transition && id !== workspace.latest_build.id) return current;
      throw error;
    }
  }

  /** Removes a workspace that was made a moment ago. It is still building if time ran out. */
  async discard(workspace: Workspace, wait: BuildWait): Promise<Workspace | undefined> {
    if (isBuilding(workspace))
      await unlessStatus(this.workspaces.cancelBuild(workspace, wait.signal), 400, 403, 404, 412);
    const built = await this.untilEnded(workspace, wait);
    if (!built || isBuilding(built)) return built;
    return this.untilEnded(await this.begin('delete', built, wait.signal), wait);
  }

  /** The last reading, which is still building if time ran out. */
  untilEnded(workspace: Workspace, wait: BuildWait): Promise<Workspace | undefined> {
    return this.until(workspace, (current) => !isBuilding(current), wait);
  }

  async until(
    workspace: Workspace,
    isDone: (current: Workspace) => boolean,
    { signal, deadline, outsideLimit = (wait) => wait }: BuildWait,
  ): Promise<Workspace | undefined> {
    this.waits++;
    const options = { signal, deadline, intervalMs: 100, maxIntervalMs: 2000 };
    const polling = pollUntil(
      () => this.read(workspace, signal),
      (current) => !current || isDone(current),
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
      `"${workspace.name}" is still ${current?.latest_build.status}. Nothing was changed in the workspace.`,
      {
        hint: 'Call again when its build has ended, or with a larger timeout_seconds.',
        retryable: true,
      },
    );
  }

  /** Left to itself, Coder would reuse a version that a member may no longer start, and guess the preset. */
  private async plan(transition: Transition, workspace: Workspace, signal: AbortSignal): Promise<NewBuild> {
    if (transition === 'delete') return { transition };
    const { template_version_id: last, template_version_preset_id: preset } = workspace.latest_build;
    const active = workspace.template_active_version_id;
    const mustUpdate = workspace.template_require_active_version || workspace.automatic_updates === 'always';
    if (transition === 'stop' || !mustUpdate || !active)
      return { transition, template_version_preset_id: preset };
    const role = last && preset ? await this.projects.sameRoleIn(active, last, preset, signal) : undefined;
    return { transition, template_version_id: active, template_version_preset_id: role };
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
