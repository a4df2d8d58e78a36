import { AppError, isAppError } from '@quarterdeck/base';
import type { Chat, Chats, Workspace, Workspaces } from '@quarterdeck/coder-client';
import type { Builds } from './builds.js';
import { interruptChat } from './chat-interruption.js';
import type { Access, BuildWait, CreationWait, NewAgent } from './conversation.js';
import {
  ASK_FOR_MODEL,
  ASK_FOR_ROLE,
  asRefusal,
  explainHalfway,
  explainUncertain,
  refusal,
  REMOVE_HINT,
} from './creation-errors.js';
import { isComing, workspaceVerdict } from './workspace-state.js';

/** Marks the chats that we create. Its value, the agent's name in lower case, outlasts the workspace. */
export const AGENT_LABEL = 'quarterdeck.agent';

/** Of a chat's tools, only `start_workspace` waits for the build and the startup scripts. */
const WAIT_FIRST =
  'Your workspace may still be starting. Before you first use it, call start_workspace, which waits until it ' +
  'is ready. If that fails, say so and stop. Do not create another workspace.';

interface NewChatAgent {
  workspace: Workspace;
  chat: Chat;
}

/** Makes a workspace and its chat, which Coder does not do in one step. */
export class ChatCreation {
  constructor(
    private readonly chats: Chats,
    private readonly workspaces: Pick<Workspaces, 'create'>,
    private readonly builds: Pick<Builds, 'until' | 'discard'>,
  ) {}

  async access(organizationId: string | undefined, signal: AbortSignal): Promise<Access> {
    if (!organizationId) return {};
    const [mayCreate, models, spent] = await Promise.all([
      this.chats.access.mayCreate(organizationId, signal),
      this.chats.access.models(organizationId, signal),
      this.chats.access.spentBudget(signal),
    ]);
    if (mayCreate === false)
      return { refusal: refusal('Coder does not let you create chats.', ASK_FOR_ROLE) };
    if (models?.length === 0)
      return { refusal: refusal('Coder has no model for your chats.', ASK_FOR_MODEL) };
    const hint = `It resets at ${spent?.resetsAt ?? 'the end of its period'}. A Coder administrator can raise it.`;
    return {
      refusal: spent && refusal('Your AI budget is spent.', hint, 'limit_exceeded'),
      models,
      lacksPlanMode: !this.chats.traits.hasPlanMode,
    };
  }

  async create(agent: NewAgent, wait: CreationWait): Promise<NewChatAgent> {
    const { name, project, role, parameters } = agent;
    const json = {
      name,
      template_id: project.id,
      template_version_preset_id: role?.id,
      rich_parameter_values: parameters,
    };
    const workspace = await this.workspaces.create(json, wait.signal).catch(explainUncertain);
    return this.attach(workspace, agent, wait).catch(async (error: unknown) => {
      const refused = asRefusal(error);
      if (!refused) return explainNoChat(workspace, error);
      // The gateway and the usage limit cannot be asked about beforehand.
      const { fate, hint } = await this.undo(workspace, wait);
      throw refusal(`${refused.message} ${fate}`, [refused.hint, hint].join(' ').trim(), refused.code);
    });
  }

  adopt(workspace: Workspace, agent: NewAgent, wait: CreationWait): Promise<NewChatAgent> {
    return this.attach(workspace, agent, wait).catch((error: unknown) => {
      throw asRefusal(error) ?? explainNoChat(workspace, error);
    });
  }

  private async attach(built: Workspace, agent: NewAgent, wait: CreationWait): Promise<NewChatAgent> {
    const workspace = wait.readiness ? await this.untilUsable(built, wait.readiness) : built;
    const state = workspaceVerdict(workspace, { kind: 'chat' })?.state;
    const isUsable = state === undefined;
    const chat = await this.chats.create(
      {
        organizationId: workspace.organization_id ?? agent.project.organization_id,
        workspaceId: workspace.id,
        prompt: agent.task,
        labels: { [AGENT_LABEL]: workspace.name.toLowerCase() },
        system_prompt: isUsable ? undefined : WAIT_FIRST,
        ...agent.options,
      },
      wait.signal,
    );
    if (!wait.readiness || (state !== 'failed' && state !== 'canceled')) return { workspace, chat };
    // Without a chat the failed agent would be in no list. Left running, the chat would spend to no end.
    await interruptChat(this.chats, chat.id, true, wait).catch(ignoreExplained);
    return { workspace, chat };
  }

  /** The last reading. However the wait ends, the workspace must get its chat. */
  private async untilUsable(workspace: Workspace, readiness: BuildWait): Promise<Workspace> {
    const current = await this.builds
      .until(workspace, (now) => !isComing(now), readiness)
      .catch((error: unknown) => {
        if (!readiness.signal.aborted) ignoreExplained(error);
        return workspace;
      });
    if (current) return current;
    throw new AppError('conflict', `"${workspace.name}" was deleted while it was starting.`, {
      hint: 'Create it again.',
      reason: 'deleted',
    });
  }

  private async undo(workspace: Workspace, wait: BuildWait): Promise<{ fate: string; hint?: string }> {
    const subject = `The workspace "${workspace.name}"`;
    const left = await this.builds.discard(workspace, wait).catch((error: unknown) => {
      ignoreExplained(error);
      return workspace;
    });
    if (!left) return { fate: `${subject} was removed again.` };
    const { transition, status } = left.latest_build;
    if (transition === 'delete' && (status === 'pending' || status === 'deleting'))
      return { fate: `${subject} is being removed again.` };
    return { fate: `${subject} exists, and could not be removed yet.`, hint: REMOVE_HINT };
  }
}

function ignoreExplained(error: unknown): void {
  if (!isAppError(error)) throw error;
}

function explainNoChat({ name }: Workspace, error: unknown): never {
  if (isAppError(error) && error.reason === 'deleted') throw error;
  return explainHalfway(`The workspace "${name}" exists, but is no agent until it has a chat.`, error);
}
