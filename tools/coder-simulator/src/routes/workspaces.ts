import { Hono, type Context } from 'hono';
import * as z from 'zod';
import { mayReadWorkspace } from '../model/access.js';
import type { Deployment } from '../model/deployment.js';
import type { Workspace } from '../model/workspace.js';
import { found, invalid, Refusal } from '../refusal.js';
import {
  Id,
  isOrganization,
  isOwner,
  Name,
  page,
  pathId,
  pathOrganization,
  pathUser,
  presetOf,
  readBody,
  search,
} from './input.js';
import { buildJson, workspaceJson } from './workspace-json.js';

const BuildInput = z.object({
  template_version_id: Id.nullish(),
  template_version_preset_id: Id.nullish(),
  rich_parameter_values: z.array(z.object({ name: z.string(), value: z.string() })).nullish(),
});
const NewWorkspace = BuildInput.extend({ name: Name, template_id: Id.nullish() }).refine(
  (body) => !body.template_id !== !body.template_version_id,
  { path: ['template_id'], error: 'Give either template_id or template_version_id' },
);
const NewBuild = BuildInput.extend({
  transition: z.enum(['start', 'stop', 'delete']),
  on_success: z.object({ transition: z.literal('start') }).nullish(),
});

const parametersOf = (body: z.infer<typeof BuildInput>) =>
  Object.fromEntries((body.rich_parameter_values ?? []).map(({ name, value }) => [name, value]));

export function workspaceRoutes(deployment: Deployment): Hono {
  const readable = (row?: Workspace) => (row && mayReadWorkspace(deployment, row) ? row : undefined);
  const workspaceOf = (c: Context) => found(readable(deployment.workspaces.get(pathId(c))));
  const matching = (c: Context) =>
    search(c, deployment.liveWorkspaces.filter(readable), {
      subject: 'workspace',
      lists: ['id', 'has-agent'],
      bareWord: (word) => {
        const [first = '', name] = word.split('/');
        return name === undefined
          ? [['name', first]]
          : [
              ['owner', first],
              ['name', name],
            ];
      },
      filters: {
        owner: (row, value) => isOwner(deployment, row.owner, value),
        name: (row, value) => row.name.toLowerCase().includes(value),
        id: (row, value) => row.id === value,
        status: (row, value) => row.status === value,
        template: (row, value) => row.latest.version.template.name.toLowerCase() === value,
        organization: (row, value) => isOrganization(row.latest.version.template.organization, value),
        outdated: ({ latest: { version } }, value) => String(version !== version.template.active) === value,
        dormant: (_, value) => value === 'false',
        'has-agent': (row, value) => row.latest.agent?.status === value,
        ...(deployment.offers.tasks.length > 0 && {
          'has-ai-task': (row: Workspace, value: string) => String(row.task !== undefined) === value,
        }),
      },
    });

  return new Hono()
    .get('/workspaces', (c) => {
      const stopped = (row: Workspace) => Number(row.status !== 'running');
      const rows = matching(c).sort((a, b) => stopped(a) - stopped(b) || a.name.localeCompare(b.name));
      return c.json({ workspaces: page(c, rows).map(workspaceJson), count: rows.length });
    })
    .get('/workspaces/:id', (c) => {
      const workspace = workspaceOf(c);
      if (workspace.deleted && c.req.query('include_deleted') !== 'true')
        throw new Refusal(
          410,
          `Workspace "${workspace.id}" was deleted, you can view this workspace by specifying '?include_deleted=true' and trying again.`,
        );
      return c.json(workspaceJson(workspace));
    })
    .get('/users/:user/workspace/:name', (c) => {
      const [name, owner] = [c.req.param('name'), pathUser(c, deployment)];
      const lastDeleted = () =>
        c.req.query('include_deleted') === 'true'
          ? [...deployment.workspaces.values()].findLast(
              (row) => row.owner === owner && row.name.toLowerCase() === name.toLowerCase(),
            )
          : undefined;
      return c.json(workspaceJson(found(readable(deployment.workspaceNamed(name, owner) ?? lastDeleted()))));
    })
    .on(
      'POST',
      ['/users/:user/workspaces', '/organizations/:organization/members/:user/workspaces'],
      async (c) => {
        const owner = pathUser(c, deployment);
        const body = await readBody(c, NewWorkspace);
        const version =
          deployment.templates.find(({ id }) => id === body.template_id)?.active ??
          deployment.versions.find(({ id }) => id === body.template_version_id);
        if (!version)
          throw invalid(
            "Template doesn't exist.",
            body.template_id ? 'template_id' : 'template_version_id',
            'template not found',
          );
        if (c.req.param('organization') && pathOrganization(c, deployment) !== version.template.organization)
          throw new Refusal(403, 'Template is not in this organization.');
        const preset = presetOf(version, body.template_version_preset_id);
        return c.json(
          workspaceJson(
            deployment.createWorkspace(body.name, owner, { version, preset, parameters: parametersOf(body) }),
          ),
          201,
        );
      },
    )
    .get('/workspaces/:id/builds', (c) => c.json(page(c, workspaceOf(c).builds).map(buildJson)))
    .post('/workspaces/:id/builds', async (c) => {
      const workspace = workspaceOf(c);
      const body = await readBody(c, NewBuild);
      const { latest } = workspace;
      const version = body.template_version_id
        ? deployment.versions.find(({ id }) => id === body.template_version_id)
        : latest.version;
      if (version?.template !== latest.version.template)
        throw invalid('Template version not found.', 'template_version_id', 'not a version of this template');
      const preset = presetOf(version, body.template_version_preset_id);
      if (body.transition === 'start') deployment.requireStartable(version);
      const restarts = body.on_success && deployment.has('followUpBuilds');
      if (restarts && body.transition !== 'stop')
        throw invalid('Invalid follow-up build.', 'on_success', 'only a stop can be followed by a start');
      const build = workspace.build(
        body.transition,
        workspace.nextBlueprint({ version, preset, parameters: parametersOf(body) }),
      );
      if (restarts)
        build.followUp = () =>
          workspace.build('start', workspace.nextBlueprint({ version: version.template.active }));
      return c.json(buildJson(build), 201);
    });
}
