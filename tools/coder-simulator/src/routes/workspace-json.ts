import { hasStarted, type Machine } from '../model/machine.js';
import type { Report } from '../model/task.js';
import { buildStatus, type Build, type Workspace } from '../model/workspace.js';

/** Stands in every workspace agent's environment, so that a test can show that it never leaks. */
export const WORKSPACE_SECRET = 'simulated-workspace-secret-7f3a9c';
export const TASK_APP = 'ccw';

export function agentHealth({ status, lifecycle }: Machine): { healthy: boolean; reason?: string } {
  if (status === 'disconnected') return { healthy: false, reason: 'agent has lost connection' };
  if (status === 'timeout') return { healthy: false, reason: 'agent is taking too long to connect' };
  if (lifecycle === 'start_error')
    return { healthy: false, reason: 'agent startup script exited with an error' };
  return { healthy: true };
}

const reportJson = (workspace: Workspace, report: Report) => ({
  ...report,
  workspace_id: workspace.id,
  icon: '',
  needs_user_attention: false,
});

export function resourcesJson({ agent, machines, workspace, id, createdAt, transition }: Build): object[] {
  if (!agent) return [];
  const apps = workspace.task
    ? [
        {
          id: agent.appId,
          slug: TASK_APP,
          display_name: 'Claude Code',
          url: 'http://localhost:3284',
          external: false,
          subdomain: false,
          health: hasStarted(agent) ? 'healthy' : 'initializing',
          // Coder promises no order, so this one is neither oldest nor newest first.
          statuses: workspace.task.reports
            .filter((report) => report.app_id === agent.appId)
            .sort((a, b) => a.id.localeCompare(b.id))
            .map((report) => reportJson(workspace, report)),
        },
      ]
    : [];
  const resource = { created_at: createdAt, workspace_transition: transition };
  return [
    { ...resource, id: workspace.id, type: 'docker_volume', name: 'home' },
    {
      ...resource,
      id,
      type: 'docker_container',
      name: 'workspace',
      agents: machines.map((machine) => ({
        id: machine.id,
        parent_id: null,
        name: machine.name,
        created_at: createdAt,
        ready_at: machine.readyAt,
        disconnected_at: machine.disconnectedAt,
        status: machine.status,
        lifecycle_state: machine.lifecycle,
        operating_system: 'linux',
        architecture: 'amd64',
        health: agentHealth(machine),
        apps: machine === agent ? apps : [],
        environment_variables: { SERVICE_TOKEN: WORKSPACE_SECRET },
        scripts: [
          {
            display_name: 'Startup Script',
            run_on_start: true,
            script: `#!/bin/sh\n${'#'.repeat(machine === agent ? workspace.padding : 0)}`,
          },
        ],
      })),
    },
  ];
}

export function buildJson(build: Build): object {
  const { id, workspace, version, createdAt, completedAt } = build;
  return {
    id,
    created_at: createdAt,
    updated_at: completedAt ?? createdAt,
    build_number: build.number,
    transition: build.transition,
    status: buildStatus(build),
    reason: build.reason,
    workspace_id: workspace.id,
    workspace_name: workspace.name,
    workspace_owner_id: workspace.owner.id,
    workspace_owner_name: workspace.owner.username,
    template_version_id: version.id,
    template_version_name: version.name,
    template_version_preset_id: build.preset?.id ?? null,
    job: {
      id,
      created_at: createdAt,
      completed_at: completedAt,
      status: build.job,
      error: build.error,
      error_code: build.errorCode,
      queue_position: build.job === 'pending' ? 1 : 0,
    },
    resources: resourcesJson(build),
    daily_cost: build.agent ? 1 : 0,
    matched_provisioners: { count: 1, available: 1 },
    ...(workspace.task &&
      completedAt && {
        has_ai_task: true,
        ai_task_sidebar_app_id: workspace.deployment.has('taskPausing') ? undefined : build.agent?.appId,
      }),
  };
}

export function workspaceJson(workspace: Workspace): object {
  const { id, name, owner, latest, createdAt, task } = workspace;
  const { template } = latest.version;
  const report = task?.reports.at(-1);
  const failing = latest.machines.filter((machine) => !agentHealth(machine).healthy).map(({ id }) => id);
  return {
    id,
    name,
    created_at: createdAt,
    updated_at: createdAt,
    last_used_at: latest.createdAt,
    dormant_at: null,
    deleting_at: null,
    owner_id: owner.id,
    owner_name: owner.username,
    organization_id: template.organization.id,
    organization_name: template.organization.name,
    template_id: template.id,
    template_name: template.name,
    template_display_name: template.displayName,
    template_active_version_id: template.active.id,
    template_allow_user_cancel_workspace_jobs: true,
    template_require_active_version: template.requireActiveVersion,
    automatic_updates: workspace.automaticUpdates ? 'always' : 'never',
    outdated: latest.version !== template.active,
    latest_build: buildJson(latest),
    latest_app_status: report ? reportJson(workspace, report) : null,
    health: { healthy: failing.length === 0, failing_agents: failing },
    ...(task && !task.deleted && task.id !== id && { task_id: task.id }),
  };
}
