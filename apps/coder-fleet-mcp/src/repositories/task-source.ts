import { AppError, pollUntil } from '@quarterdeck/base';
import type { Task, Tasks, Workspace, Workspaces } from '@quarterdeck/coder-client';
import { unlessStatus } from '@quarterdeck/coder-client/rules';
import { latestReport, taskActivity } from './activity.js';
import type {
  Access,
  AgentRecord,
  Conversation,
  ConversationSource,
  Interruption,
  Log,
  LogEntry,
  NewAgent,
  Wait,
} from './conversation.js';
import { explainHalfway, explainUncertain } from './creation-errors.js';
import { lastTurnIn } from './last-turn.js';
import { linkedPullRequest } from './pull-request.js';

export class TaskSource implements ConversationSource {
  readonly kind = 'task';

  constructor(
    private readonly tasks: Tasks,
    private readonly workspaces: Workspaces,
  ) {}

  async index(signal: AbortSignal): Promise<(workspace: Workspace) => Conversation | undefined> {
    const byWorkspace = new Map((await this.tasks.listOwn(signal)).map((task) => [task.workspace_id, task]));
    return (workspace) => {
      const task = byWorkspace.get(workspace.id);
      return task && this.toConversation(task, workspace);
    };
  }

  async find(workspace: Workspace, signal: AbortSignal): Promise<Conversation | undefined> {
    const task = await this.tasks.ofWorkspace(workspace, signal);
    return task && this.toConversation(task, workspace);
  }

  /** Whoever may create a workspace may create a task. */
  access(): Promise<Access> {
    return Promise.resolve({});
  }

  async create({ name, task: input, project, role }: NewAgent, { signal }: Wait): Promise<AgentRecord> {
    const task = await this.tasks
      .create(
        {
          name,
          input: input.trim(),
          template_version_id: project.active_version_id,
          template_version_preset_id: role?.id,
        },
        signal,
      )
      .catch(explainUncertain);
    try {
      const workspace = await (task.workspace_id
        ? this.workspaces.get(task.workspace_id, signal)
        : this.workspaces.findOwn(name, signal));
      if (workspace) return { workspace, conversation: this.toConversation(task, workspace) };
      throw new AppError('upstream', 'Coder shows no workspace for it.', {
        hint: 'Look at the task in Coder.',
      });
    } catch (error) {
      return explainHalfway(`The task "${task.name ?? name}" was created, but its state is unknown.`, error);
    }
  }

  attach({ name }: Workspace): Promise<AgentRecord> {
    return Promise.reject(
      new AppError(
        'conflict',
        `"${name}" cannot be adopted: you can create only tasks here, and a task always makes its own workspace.`,
        {
          hint: 'Choose another name.',
        },
      ),
    );
  }

  async leftovers(name: string, signal: AbortSignal): Promise<Pick<Conversation, 'archive'>[]> {
    // Coder 2.27 answers 400 to a name. Its tasks end with their workspaces.
    const task = await unlessStatus(this.tasks.get(name, signal), 400);
    if (!task || (task.workspace_id && (await this.workspaces.get(task.workspace_id, signal)))) return [];
    return [{ archive: (wait) => this.remove(task, wait) }];
  }

  /** Comes after the workspace's deletion, which may have taken the task along. */
  private async remove({ id, workspace_id }: Task, { signal }: Wait): Promise<boolean> {
    if (id !== workspace_id) await unlessStatus(this.tasks.delete(id, signal), 404, 410);
    return true;
  }

  private toConversation(task: Task, workspace: Workspace): Conversation {
    return {
      kind: 'task',
      id: task.id,
      activity: taskActivity(task, workspace),
      daemonId: task.workspace_agent_id,
      isUnread: latestReport(task, workspace)?.state === 'complete',
      lastReport: latestReport(task, workspace)?.message,
      pullRequest: linkedPullRequest(latestReport(task, workspace)?.uri),
      ownsWorkspace: true,
      runsOnServer: false,
      send: async (input, whenBusy, _, wait) => {
        if (whenBusy === 'interrupt') await this.interrupt(task, workspace, wait);
        // The agent's terminal refuses text with white space around it.
        await this.tasks.send(task.id, input.trim(), wait.signal);
        return { queued: false, warnings: [] };
      },
      interrupt: (_, wait) => this.interrupt(task, workspace, wait),
      readLog: (_, signal) => this.readLog(task.id, signal),
      readLastTurn: async (signal) => lastTurnIn((await this.readLog(task.id, signal)).entries),
      archive: (wait) => this.remove(task, wait),
    };
  }

  private async interrupt(
    task: Task,
    workspace: Workspace,
    { signal, deadline }: Wait,
  ): Promise<Interruption> {
    const terminal = this.tasks.terminalOf(task, workspace);
    // The terminal decides, not the report: Escape at an idle prompt opens a menu in some agents.
    const { isWorking, takesKeys } = await terminal.state(signal);
    if (!isWorking) return { wasWorking: false, hasEnded: true, queue: [] };
    if (!takesKeys) {
      throw new AppError('conflict', 'This task runs over ACP, where AgentAPI cannot interrupt it.', {
        hint: 'Wait for it with wait_for_agents, or call stop_agent to end its work.',
      });
    }
    await terminal.pressEscape(signal);
    const options = { signal, deadline, intervalMs: 100, maxIntervalMs: 1000 };
    const { done } = await pollUntil(
      () => terminal.state(signal),
      (now) => !now.isWorking,
      options,
    );
    return { wasWorking: true, hasEnded: done, queue: [] };
  }

  private async readLog(taskId: string, signal: AbortSignal): Promise<Log> {
    const { logs, snapshot } = await this.tasks.logs(taskId, signal);
    const entries = logs.map(({ id, type, time, content = '' }): LogEntry => ({
      id,
      type: type === 'input' ? 'input' : 'output',
      time: time ?? null,
      content,
    }));
    return { entries: entries.reverse(), isComplete: true, isSnapshot: snapshot };
  }
}
