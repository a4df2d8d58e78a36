import * as z from 'zod';
import { allPages } from './all-pages.js';
import { foreignNotFound, unlessStatus } from './errors.js';
import { count, flag, listOf, maybe, reference, required, text, time } from './fields.js';
import { isValidName } from './rules.js';
import { route, type Transport } from './transport.js';

/** Connects one machine or container to Coder. Coder calls it a workspace agent, but it is no coding agent. */
const WorkspaceDaemon = z.object({
  id: reference,
  parent_id: reference,
  name: text,
  status: text,
  lifecycle_state: text,
  disconnected_at: time,
  apps: listOf(z.object({ id: reference, slug: text, health: text })),
});
export type WorkspaceDaemon = z.output<typeof WorkspaceDaemon>;

export const Build = z
  .object({
    id: reference,
    build_number: count,
    status: text,
    transition: text,
    /** `initiator` when a client asked for it. */
    reason: text,
    created_at: time,
    template_version_id: reference,
    template_version_preset_id: reference,
    has_ai_task: flag,
    job: maybe(z.object({ error: text, error_code: text, queue_position: count, completed_at: time })),
    resources: listOf(z.object({ agents: listOf(WorkspaceDaemon) })),
  })
  .transform(({ resources, ...build }) => ({
    ...build,
    daemons: resources.flatMap(({ agents }) => agents),
  }));
export type Build = z.output<typeof Build>;

/** A raw workspace holds its template's secrets and scripts. Only the fields named here get through. */
const Workspace = z.object({
  id: required,
  name: required,
  owner_id: reference,
  owner_name: text,
  organization_id: reference,
  template_id: reference,
  template_name: text,
  template_display_name: text,
  template_active_version_id: reference,
  template_require_active_version: flag,
  template_allow_user_cancel_workspace_jobs: flag,
  automatic_updates: text,
  task_id: reference,
  outdated: flag,
  created_at: time,
  updated_at: time,
  dormant_at: time,
  latest_build: z.preprocess((build) => build ?? {}, Build),
  latest_app_status: maybe(
    z.object({
      created_at: time,
      app_id: reference,
      state: text,
      message: text,
      uri: text,
      needs_user_attention: flag,
    }),
  ),
});
export type Workspace = z.output<typeof Workspace>;

const WorkspacePage = z.object({ workspaces: z.array(Workspace).nullable(), count });

/** A raw workspace weighs up to 230 KB. Pages are read in turn, so memory holds one page of them. */
const PAGE_SIZE = 200;

export interface NewWorkspace {
  name: string;
  template_id: string;
  template_version_preset_id?: string;
  rich_parameter_values?: { name: string; value: string }[];
}

export interface NewBuild {
  transition: 'start' | 'stop' | 'delete';
  /** Without it Coder takes the version of the last build. */
  template_version_id?: string;
  /** Without it Coder takes whichever preset fits the parameters best. */
  template_version_preset_id?: string;
}

export class Workspaces {
  constructor(private readonly transport: Transport) {}

  /** The caller's own. Without the owner term Coder lists everyone's. */
  listOwn(signal?: AbortSignal): Promise<Workspace[]> {
    return this.search('owner:me', signal);
  }

  /** The caller's own workspace of exactly this name, ignoring case. */
  async findOwn(name: string, signal?: AbortSignal): Promise<Workspace | undefined> {
    if (!isValidName(name.toUpperCase())) return undefined;
    const path = route`/api/v2/users/me/workspace/${name}`;
    const exact = await unlessStatus(
      this.transport.parse(Workspace, { action: 'read the workspace', path, signal }),
      404,
      410,
    );
    if (exact) return exact;
    // Only the search is documented to ignore case. It also matches parts of names.
    const similar = await this.search(`owner:me name:${name}`, signal);
    return similar.find((workspace) => workspace.name.toLowerCase() === name.toLowerCase());
  }

  /** Undefined once it is deleted. */
  get(id: string, signal?: AbortSignal): Promise<Workspace | undefined> {
    const path = route`/api/v2/workspaces/${id}`;
    const request = { action: 'read the workspace', path, specialError: foreignNotFound, signal };
    return unlessStatus(this.transport.parse(Workspace, request), 404, 410);
  }

  /** It lands in the template's organization. */
  create(json: NewWorkspace, signal?: AbortSignal): Promise<Workspace> {
    const path = '/api/v2/users/me/workspaces';
    return this.transport.parse(Workspace, {
      action: 'create the workspace',
      method: 'POST',
      path,
      json,
      signal,
    });
  }

  startBuild(id: string, json: NewBuild, signal?: AbortSignal): Promise<Build> {
    return this.transport.parse(Build, {
      action: `${json.transition} the workspace`,
      method: 'POST',
      path: route`/api/v2/workspaces/${id}/builds`,
      json,
      signal,
    });
  }

  /** A build that has begun is cancelled only where its template allows that. Coder answers 412 otherwise. */
  async cancelBuild(workspace: Workspace, signal?: AbortSignal): Promise<void> {
    await this.transport.send({
      action: 'cancel the build',
      method: 'PATCH',
      path: route`/api/v2/workspacebuilds/${workspace.latest_build.id ?? ''}/cancel`,
      query: { expect_status: workspace.template_allow_user_cancel_workspace_jobs ? undefined : 'pending' },
      signal,
    });
  }

  private search(q: string, signal?: AbortSignal): Promise<Workspace[]> {
    return allPages(async (offset) => {
      const page = await this.transport.parse(WorkspacePage, {
        action: 'list workspaces',
        path: '/api/v2/workspaces',
        query: { q, limit: PAGE_SIZE, offset },
        signal,
      });
      const rows = page.workspaces ?? [];
      return { rows, isLast: offset + rows.length >= (page.count ?? Infinity) };
    });
  }
}
