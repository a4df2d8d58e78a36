import { Hono } from 'hono';
import * as z from 'zod';
import { errorPage } from '../faults.js';
import type { Deployment } from '../model/deployment.js';
import { MAIN_MACHINE } from '../model/machine.js';
import type { Task } from '../model/task.js';
import { TASK_APP } from './workspace-json.js';

const Message = z.object({ type: z.enum(['user', 'raw']), content: z.string() });
const ESCAPE = '\u001b';
const APP = '/:owner{@[^/]+}/:workspace/apps/:slug';

const problem = (status: number, title: string, message: string) =>
  Response.json(
    { title, status, detail: message, errors: [{ message }] },
    { status, headers: { 'content-type': 'application/problem+json' } },
  );

/** AgentAPI, as reached through Coder's path-based app proxy. */
export function appProxyRoutes(deployment: Deployment): Hono<{ Variables: { task: Task } }> {
  return new Hono<{ Variables: { task: Task } }>()
    .use(`${APP}/*`, async (c, next) => {
      const owner = deployment.users.find(({ username }) => `@${username}` === c.req.param('owner'));
      const [name = '', agent = MAIN_MACHINE] = c.req.param('workspace').split('.');
      const workspace = owner && deployment.workspaceNamed(name, owner);
      if (
        !workspace?.task ||
        c.req.param('slug') !== TASK_APP ||
        ![MAIN_MACHINE, workspace.id, workspace.latest.agent?.id].includes(agent)
      )
        return errorPage(404);
      if (!workspace.ready) return errorPage(workspace.latest.agent ? 502 : 400);
      c.set('task', workspace.task);
      return next();
    })
    .get(`${APP}/status`, (c) =>
      c.json({ status: c.var.task.busy ? 'running' : 'stable', agent_type: 'claude', transport: 'pty' }),
    )
    .get(`${APP}/messages`, (c) =>
      c.json({
        messages: c.var.task.log.map(({ type, ...entry }) => ({
          ...entry,
          role: type === 'input' ? 'user' : 'agent',
        })),
      }),
    )
    .post(`${APP}/message`, async (c) => {
      const { task } = c.var;
      const { data } = Message.safeParse(await c.req.json().catch(() => undefined));
      if (!data) return problem(422, 'Unprocessable Entity', 'validation failed');
      if (data.type === 'raw') {
        if (data.content === ESCAPE && task.busy) task.end('idle', 'Interrupted by user');
      } else if (task.busy || !data.content || data.content !== data.content.trim()) {
        return problem(
          500,
          'Internal Server Error',
          'failed to send message: it needs a waiting agent and trimmed text',
        );
      } else task.send(data.content);
      return c.json({ ok: true });
    });
}
