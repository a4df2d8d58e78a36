// The simulated model. A turn runs one command: `git status`, or the one in a prompt that says "Run `COMMAND`".
// It gives up on a workspace that is not ready unless its system prompt names `start_workspace`, starts one that
// is stopped, and replaces one that is deleted. A sub-agent can do neither.
import { randomUUID } from 'node:crypto';
import type { Chat } from './chat.js';
import type { Deployment } from './deployment.js';
import { isUsable } from './machine.js';
import { askQuestion, proposePlan, type Question } from './planning.js';
import type { Workspace } from './workspace.js';

/** How a test wants a turn to go. */
export interface TurnScript {
  /** The turn goes on, also through `settle()`, until it is interrupted or `chat.release()` is called. */
  hold?: boolean;
  answer?: string;
  /** What the turn's command prints. */
  output?: string;
  /** In plan mode, asks this instead of proposing a plan. Otherwise it is the answer's text. */
  question?: Question;
  plan?: string;
}

export const GAVE_UP = 'I could not do the task, because the workspace is not available';
const NO_MACHINE =
  'workspace has no running agent: the workspace is likely stopped. Use the start_workspace tool to start it';

function toolError({ chatMachine }: Workspace): string {
  if (chatMachine?.status === 'connected') return 'fatal: not a git repository';
  return chatMachine?.status === 'disconnected'
    ? 'workspace agent is disconnected and cannot execute tools.'
    : NO_MACHINE;
}

/** The model's part in one turn of a chat: it uses the workspace, and brings back one that was taken away. */
export class Turn {
  private phase: 'queued' | 'recovering' | 'working' | 'ending' = 'queued';
  private cancelStep?: () => void;
  private script?: TurnScript;

  constructor(
    private readonly deployment: Deployment,
    private readonly chat: Chat,
    private readonly prompt: string,
  ) {}

  start(): void {
    const { workspace, systemPrompt } = this.chat;
    if (!workspace || isUsable(workspace.chatMachine)) return this.work();
    if (systemPrompt.includes('start_workspace')) return this.recover(workspace);
    const error = this.failTool(workspace);
    if (workspace.latest.transition === 'start' || this.chat.parent) this.giveUp(error);
    else this.recover(workspace);
  }

  /** Puts a seeded turn in the middle of work that does not end by itself. */
  hold(): void {
    this.script = { hold: true };
    this.phase = 'working';
  }

  cancel(): void {
    this.cancelStep?.();
  }

  workspaceChanged(workspace: Workspace): void {
    if (this.phase === 'recovering') return this.awaitWorkspace(workspace);
    // Only a root chat has the tools that start and create workspaces.
    if (this.phase !== 'working' || this.chat.parent) return;
    if (workspace.status !== 'stopped' && !workspace.deleted) return;
    this.cancel();
    this.failTool(workspace);
    this.recover(workspace);
  }

  finish(): void {
    const { chat, deployment, prompt } = this;
    const { answer, output, question, plan } = this.script ?? {};
    const failure = deployment.turnFailure(chat.workspace);
    if (failure) return chat.fail(failure);
    if (!chat.openCall) chat.execute(this.command);
    const printed = output ?? /^echo (.*)/.exec(this.command ?? '')?.[1] ?? 'On branch main';
    chat.endTool({ success: true, exit_code: 0, output: printed });
    if (!chat.planMode) chat.reply(answer ?? question?.question ?? deployment.settings.answer(prompt));
    else if (question) askQuestion(chat, question);
    else proposePlan(chat, plan ?? `# Plan\n\n1. ${prompt}\n`);
  }

  private get command(): string | undefined {
    return /Run `([^`]+)`/.exec(this.prompt)?.[1];
  }

  private work(): void {
    this.phase = 'working';
    this.chat.useMachine();
    if (this.command) this.chat.execute(this.command);
    this.script ??= this.deployment.settings.onTurn?.(this.chat, this.prompt) ?? {};
    // The hook may have ended the turn itself.
    if (!this.script.hold && this.chat.turn === this) this.later(() => this.finish());
  }

  private failTool(workspace: Workspace): string {
    const error = toolError(workspace);
    if (!this.chat.openCall) this.chat.execute(this.command);
    this.chat.endTool({ error }, { isError: true });
    return error;
  }

  private giveUp(error: string): void {
    this.phase = 'ending';
    this.later(() => this.chat.reply(`${GAVE_UP}: ${error}`, 'Workspace unavailable'));
  }

  private recover(workspace: Workspace): void {
    this.phase = 'recovering';
    this.chat.callTool('start_workspace', {});
    this.awaitWorkspace(workspace);
  }

  private awaitWorkspace(workspace: Workspace): void {
    const { chat } = this;
    const { status, chatMachine } = workspace;
    if (isUsable(chatMachine)) {
      chat.endTool({ started: true, workspace_name: workspace.name });
      this.work();
    } else if (status === 'stopped') {
      workspace.build('start', workspace.nextBlueprint({ version: workspace.versionToStart }));
    } else if (status === 'deleted') {
      const error = 'workspace was deleted; use create_workspace to make a new one';
      const { template } = workspace.latest.version;
      chat.endTool({ error }, { isError: true });
      chat.callTool('create_workspace', { template_id: template.id });
      const name = `${template.name.slice(0, 27)}-${randomUUID().slice(0, 4)}`;
      const blueprint = workspace.nextBlueprint({ version: template.active });
      chat.workspace = this.deployment.addWorkspace(name, chat.owner, blueprint);
      chat.workspace.provision();
    } else if (['failed', 'canceled'].includes(status) || chatMachine?.status === 'disconnected') {
      const error = workspace.latest.error ?? toolError(workspace);
      chat.endTool({ error }, { isError: true });
      this.giveUp(error);
    }
  }

  private later(action: () => void): void {
    this.cancelStep = this.deployment.clock.after(this.deployment.settings.answerMs, action);
  }
}
