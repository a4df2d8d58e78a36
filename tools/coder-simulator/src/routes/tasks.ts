import { randomUUID } from 'node:crypto';
import { Hono, type Context } from 'hono';
import * as z from 'zod';
import { mayReadWorkspace } from '../model/access.js';
import type { Deployment } from '../model/deployment.js';
import { Task } from '../model/task.js';
import { found, Refusal } from '../refusal.js';
import { Id, isOrganization, isOwner, Name, pathUser, presetOf, readBody, search } from './input.js';
import { agentHealth } from './workspace-json.js';

const NewTask = z.object({
  template_version_id: Id.optional(),
  template_version_preset_id: Id.nullish(),
  input: z.string().default(''),
  name: Name.optional(),
  display_name: z.string().max(64).optional(),
});
const Input = z.object({ input: z.string().min(1, 'Task input is required.') });

function currentState({ reports, workspace: { latest }, status }: Task) {
  const report = reports.at(-1);
  if (report && (latest.transition !== 'start' || report.created_at > latest.createdAt)) {
    return { timestamp: report.created_at, state: report.state, message: report.message, uri: report.uri };
  }
  return status === 'initializing'
    ? { timestamp: latest.createdAt, state: 'working', message: 'Workspace is starting', uri: '' }
    : null;
}

function taskJson(task: Task) {
  const {
    id,
    name,
    owner,
    createdAt,
    status,
    latest: { agent, version, number },
  } = task.workspace;
  const { template } = version;
  return {
    id: task.id,
    name,
    organization_id: template.organization.id,
    owner_id: owner.id,
    owner_name: owner.username,
    template_id: template.id,
    template_name: template.name,
    template_display_name: template.displayName,
    template_icon: '',
    workspace_id: id,
    workspace_agent_id: agent?.id ?? null,
    workspace_agent_lifecycle: agent?.lifecycle ?? null,
    workspace_agent_health: agent ? agentHealth(agent) : null,
    initial_prompt: task.prompt,
    status: task.status,
    current_state: currentState(task),
    created_at: createdAt,
    updated_at: createdAt,
    ...(task.id !== id && {
      display_name: name,
      template_version_id: version.id,
      workspace_name: name,
      workspace_status: status,
      workspace_build_number: number,
      workspace_app_id: agent?.appId ?? null,
    }),
  };
}

export function taskRoutes(deployment: Deployment): Hono {
  const { tasksAreWorkspaces } = deployment;
  const tasks = () =>
    deployment.liveWorkspaces.flatMap(({ task }) =>
      task && !task.deleted && mayReadWorkspace(deployment, task.workspace) ? task : [],
    );
  const taskOf = (c: Context) => {
    const owner = pathUser(c, deployment);
    const key = c.req.param('task') ?? '';
    if (tasksAreWorkspaces && !Id.safeParse(key).success)
      throw new Refusal(400, `Invalid UUID "${key}" for task ID.`);
    const named = deployment.workspaceNamed(key, owner)?.task;
    return found(tasks().find((task) => task.id === key || task === named));
  };
  const requireApp = ({ workspace, status }: Task, brokenStatus: 400 | 409) => {
    if (workspace.ready) return;
    if (!tasksAreWorkspaces)
      throw new Refusal(
        status === 'error' || status === 'unknown' ? brokenStatus : 409,
        'Task status must be active.',
        { detail: `Task status is "${status}".` },
      );
    throw workspace.latest.agent
      ? new Refusal(502, 'Failed to reach task app endpoint.')
      : new Refusal(400, 'Task is not configured with a sidebar app.');
  };

  const routes = new Hono()
    .get('/', (c) => {
      const rows = search(c, tasks(), {
        subject: 'task',
        bareWord: (word) => [['owner', word]],
        filters: {
          owner: ({ workspace }, value) => isOwner(deployment, workspace.owner, value),
          organization: ({ workspace }, value) =>
            isOrganization(workspace.latest.version.template.organization, value),
          status: ({ status }, value) => status === value,
        },
      });
      return c.json({ tasks: rows.reverse().map(taskJson), count: rows.length });
    })
    .post('/:user', async (c) => {
      const owner = pathUser(c, deployment);
      const body = await readBody(c, NewTask);
      const known = deployment.versions.find(({ id }) => id === body.template_version_id);
      if (!known && !tasksAreWorkspaces) throw new Refusal(400, 'Template version not found.');
      const version = found(known);
      if (!version.template.runsTasks)
        throw new Refusal(400, 'Template does not have a valid "coder_ai_task" resource.');
      const blueprint = {
        version,
        preset: presetOf(version, body.template_version_preset_id),
        parameters: {},
      };
      const workspace = deployment.createWorkspace(
        body.name ?? `task-${randomUUID().slice(0, 8)}`,
        owner,
        blueprint,
      );
      return c.json(taskJson(new Task(deployment, workspace, body.input)), 201);
    })
    .get('/:user/:task', (c) => c.json(taskJson(taskOf(c))))
    .delete('/:user/:task', (c) => {
      const task = taskOf(c);
      task.workspace.build('delete');
      task.deleted = !tasksAreWorkspaces;
      return c.body(null, 202);
    })
    .post('/:user/:task/send', async (c) => {
      const task = taskOf(c);
      const { input } = await readBody(c, Input);
      requireApp(task, 400);
      if (task.busy)
        throw new Refusal(
          deployment.has('busyTaskConflict') ? 409 : 502,
          'Task app is not ready to accept input.',
          { detail: 'Status: running' },
        );
      // AgentAPI takes no outer whitespace, and Coder passes the text on as it is.
      if (input !== input.trim()) throw new Refusal(502, 'Task app rejected the message.');
      task.send(input);
      return c.body(null, 204);
    })
    .get('/:user/:task/logs', (c) => {
      const task = taskOf(c);
      if (deployment.has('taskPausing') && ['pending', 'initializing', 'paused'].includes(task.status)) {
        return c.json({ logs: task.log.slice(-10), snapshot: true, snapshot_at: task.log.at(-1)?.time });
      }
      requireApp(task, 409);
      return c.json({ logs: task.log });
    });

  if (deployment.has('taskPausing')) {
    routes
      .post('/:user/:task/pause', (c) =>
        c.json({ workspace_build_id: taskOf(c).workspace.build('stop').id }, 202),
      )
      .post('/:user/:task/resume', (c) =>
        c.json({ workspace_build_id: taskOf(c).workspace.build('start').id }, 202),
      );
  }
  return routes;
}
