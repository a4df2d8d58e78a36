import { Hono, type Context } from 'hono';
import type { Deployment } from '../model/deployment.js';
import type { Build } from '../model/workspace.js';
import { found, Refusal } from '../refusal.js';
import { pathId, queryNumber } from './input.js';
import { buildJson, resourcesJson } from './workspace-json.js';

function buildOutput({ job, error }: Build): string[] {
  if (job === 'pending') return [];
  const lines = ['Initializing the backend...', 'Plan: 2 resources to change.'];
  if (error) return [...lines, `Error: ${error}`];
  return job === 'succeeded' ? [...lines, 'Apply complete!'] : lines;
}

function startupOutput(lifecycle?: string): string[] {
  if (lifecycle === 'created') return [];
  return [
    'Cloning the repository',
    'Installing dependencies',
    ...(lifecycle === 'ready' ? ['Startup script finished'] : []),
  ];
}

function logEntries(c: Context, build: Build, lines: string[]) {
  return lines
    .map((output, index) => ({ id: index + 1, created_at: build.createdAt, output }))
    .slice(queryNumber(c, 'after'));
}

export function buildRoutes(deployment: Deployment): Hono {
  const buildOf = (c: Context) => {
    const id = pathId(c);
    return found(deployment.builds.find((build) => build.id === id));
  };

  return new Hono()
    .get('/workspacebuilds/:id', (c) => c.json(buildJson(buildOf(c))))
    .get('/workspacebuilds/:id/parameters', (c) =>
      c.json(Object.entries(buildOf(c).parameters).map(([name, value]) => ({ name, value }))),
    )
    .get('/workspacebuilds/:id/resources', (c) => {
      const build = buildOf(c);
      if (!build.completedAt) throw new Refusal(400, "Job hasn't completed!");
      return c.json(resourcesJson(build));
    })
    .get('/workspacebuilds/:id/logs', (c) => {
      const build = buildOf(c);
      return c.json(
        logEntries(c, build, buildOutput(build)).map((entry) => ({
          ...entry,
          log_source: 'provisioner',
          log_level: entry.output.startsWith('Error') ? 'error' : 'info',
          stage: 'Applying the template',
        })),
      );
    })
    .patch('/workspacebuilds/:id/cancel', (c) => {
      const build = buildOf(c);
      const expected = c.req.query('expect_status');
      if (build.completedAt) throw new Refusal(400, 'Job has already completed!');
      if (expected && expected !== build.job) throw new Refusal(412, 'Job is not in the expected state.');
      build.workspace.finish('canceled');
      return c.json({ message: 'Job has been marked as canceled...' });
    })
    .get('/workspaceagents/:id/logs', (c) => {
      const id = pathId(c);
      const build = found(
        deployment.builds.find(({ machines }) => machines.some((machine) => machine.id === id)),
      );
      const lifecycle = build.machines.find((machine) => machine.id === id)?.lifecycle;
      return c.json(
        logEntries(c, build, startupOutput(lifecycle)).map((entry) => ({
          ...entry,
          level: 'info',
          source_id: id,
        })),
      );
    });
}
