import type { HttpResponse } from '@quarterdeck/http';
import * as z from 'zod';
import { AgentApi } from './agent-api.js';
import { CoderError, explanationOf, foreignNotFound, hasStatus, unlessStatus } from './errors.js';
import { listOf, maybe, reference, required, text, time } from './fields.js';
import { route, type Transport } from './transport.js';
import type { Workspace } from './workspaces.js';

const Task = z.object({
  id: required,
  name: text,
  display_name: text,
  workspace_id: reference,
  workspace_agent_id: reference,
  workspace_app_id: reference,
  /** On Coder 2.27 this is the workspace's status. */
  status: text,
  current_state: maybe(z.object({ timestamp: time, state: text, message: text, uri: text })),
});
export type Task = z.output<typeof Task>;

const TaskLogEntry = z.object({ id: z.number(), type: text, content: text, time });
export type TaskLogEntry = z.output<typeof TaskLogEntry>;

export interface NewTask {
  name: string;
  input: string;
  template_version_id: string;
  template_version_preset_id?: string;
}

/** Coder reports a busy task as a conflict, and before 2.32 as a bad gateway. */
function busyTask(response: HttpResponse): CoderError | undefined {
  if (
    (response.status !== 502 && response.status !== 409) ||
    !/not ready to accept input|Status: running/i.test(explanationOf(response))
  ) {
    return undefined;
  }
  return new CoderError(
    response.status,
    'conflict',
    'The agent is busy, and a task has no queue. Nothing was sent.',
    {
      hint: 'Send it again when the agent is idle, or interrupt it first.',
      retryable: true,
    },
  );
}

/** Tasks: an agent CLI runs inside the workspace. */
export class Tasks {
  constructor(
    private readonly transport: Transport,
    /** Such as `/api/v2/tasks`. */
    readonly path: string,
  ) {}

  async listOwn(signal?: AbortSignal): Promise<Task[]> {
    const request = { action: 'list tasks', path: this.path, query: { q: 'owner:me' }, signal };
    return (await this.transport.parse(z.object({ tasks: z.array(Task).nullable() }), request)).tasks ?? [];
  }

  get(idOrName: string, signal?: AbortSignal): Promise<Task | undefined> {
    const path = this.path + route`/me/${idOrName}`;
    const request = { action: 'read the task', path, specialError: foreignNotFound, signal };
    return unlessStatus(this.transport.parse(Task, request), 404);
  }

  async ofWorkspace(workspace: Workspace, signal?: AbortSignal): Promise<Task | undefined> {
    try {
      const task = await this.get(workspace.task_id ?? workspace.name, signal);
      if (task?.workspace_id === workspace.id) return task;
    } catch (error) {
      if (!hasStatus(error, 400)) throw error;
      // Coder 2.27 knows tasks only by id, which there is the workspace's.
      return this.get(workspace.id, signal);
    }
    if (workspace.latest_build.has_ai_task === false) return undefined;
    // A renamed workspace no longer has its task's name.
    return (await this.listOwn(signal)).find((task) => task.workspace_id === workspace.id);
  }

  /** It always makes a new workspace. */
  create(task: NewTask, signal?: AbortSignal): Promise<Task> {
    // The earliest servers may know the text as `prompt`. Coder ignores a field that it does not know.
    const json = this.path.includes('/experimental/') ? { ...task, prompt: task.input } : task;
    const path = `${this.path}/me`;
    return this.transport.parse(Task, { action: 'create the task', method: 'POST', path, json, signal });
  }

  async send(id: string, input: string, signal?: AbortSignal): Promise<void> {
    const path = this.path + route`/me/${id}/send`;
    await this.transport.send({
      action: 'send the input',
      method: 'POST',
      path,
      json: { input },
      specialError: busyTask,
      signal,
    });
  }

  /** Tasks have no interrupt of their own, so that goes to the terminal. */
  terminalOf(task: Task, workspace: Workspace): AgentApi {
    return new AgentApi(
      this.transport,
      workspace,
      task.workspace_app_id ?? workspace.latest_app_status?.app_id,
    );
  }

  /** Oldest first. A task that is not running gives a snapshot of its last entries. */
  logs(id: string, signal?: AbortSignal): Promise<{ logs: TaskLogEntry[]; snapshot: boolean }> {
    const shape = z.object({ logs: listOf(TaskLogEntry), snapshot: z.boolean().catch(false) });
    const path = this.path + route`/me/${id}/logs`;
    return this.transport.parse(shape, { action: "read the task's log", path, isLog: true, signal });
  }

  /** From 2.28 the task goes at once, whatever becomes of the build that deletes its workspace. */
  async delete(id: string, signal?: AbortSignal): Promise<void> {
    const path = this.path + route`/me/${id}`;
    await this.transport.send({ action: 'delete the task', method: 'DELETE', path, signal });
  }
}
