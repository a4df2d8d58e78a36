import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import { type Environment, isRecord, sleep } from '@quarterdeck/base';

/** Slow enough to watch the transcript grow. */
const STEP_MS = 250;

interface TurnOptions {
  client: acp.AgentContext;
  sessionId: string;
  cwd: string;
  env: Environment;
  /** Whether the client can put a question to a person. */
  takesQuestions: boolean;
  signal: AbortSignal;
}

interface Outcome {
  ok: boolean;
  output: string;
}

/** The steps that a script is made of. Each is really done, and is reported as an agent's tool call. */
export class Turn {
  private readonly changed = new Set<string>();

  constructor(private readonly options: TurnOptions) {}

  async say(text: string): Promise<void> {
    for (const word of text.split(/(?<= )/))
      await this.update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: word } });
  }

  /** Whether the project has this file, with this text in it. */
  has(file: string, text = ''): boolean {
    return fs.existsSync(this.pathOf(file)) && fs.readFileSync(this.pathOf(file), 'utf8').includes(text);
  }

  async read(file: string): Promise<string> {
    const { output } = await this.step('read', `Read ${file}`, { path: file }, () => ({
      ok: true,
      output: fs.readFileSync(this.pathOf(file), 'utf8'),
    }));
    return output;
  }

  async write(file: string, text: string): Promise<void> {
    this.changed.add(file);
    await this.step('edit', `Write ${file}`, { path: file, content: text }, () => {
      fs.writeFileSync(this.pathOf(file), text);
      return { ok: true, output: `Wrote ${file}` };
    });
  }

  async replace(file: string, old: string, text: string): Promise<void> {
    const before = await this.read(file);
    await this.write(
      file,
      before.replace(old, () => text),
    );
  }

  run(program: string, ...args: string[]): Promise<Outcome> {
    const { cwd, env, signal } = this.options;
    const command = [program, ...args.map((word) => (word.includes(' ') ? `"${word}"` : word))].join(' ');
    const execute = (): Promise<Outcome> =>
      new Promise((resolve) =>
        execFile(program, args, { cwd, env, signal }, (error, stdout, stderr) =>
          resolve({ ok: !error, output: `${stdout}${stderr}`.trim() || (error?.message ?? '') }),
        ),
      );
    return this.step('execute', command, { command }, execute);
  }

  /** Commits what this turn has written or staged. */
  async commit(subject: string): Promise<void> {
    const staging = this.changed.size > 0 ? [['add', '--', ...this.changed]] : [];
    for (const args of [...staging, ['commit', '-m', subject]]) {
      const { ok, output } = await this.run('git', ...args);
      if (!ok) throw new Error(`git ${args[0]} failed: ${output}`);
    }
  }

  async mayRun(command: string): Promise<boolean> {
    const { client, sessionId } = this.options;
    const toolCallId = randomUUID();
    const { outcome } = await client.request('session/request_permission', {
      sessionId,
      toolCall: { toolCallId, kind: 'execute', title: `May I run ${command}?`, rawInput: { command } },
      options: [
        { optionId: 'allow', kind: 'allow_once', name: 'Allow' },
        { optionId: 'deny', kind: 'reject_once', name: 'Deny' },
      ],
    });
    const isAllowed = outcome.outcome === 'selected' && outcome.optionId === 'allow';
    const rawOutput = isAllowed ? 'Allowed' : 'Denied';
    await this.update({ sessionUpdate: 'tool_call_update', toolCallId, status: 'completed', rawOutput });
    return isAllowed;
  }

  /** The person's answer, which may be in their own words. Undefined if there is none. */
  async ask(message: string, choices: string[]): Promise<string | undefined> {
    const { client, sessionId, takesQuestions } = this.options;
    if (!takesQuestions) return undefined;
    const properties = {
      answer: { type: 'string', enum: choices },
      answer_custom: { type: 'string' },
    } as const;
    const response = await client.request('elicitation/create', {
      sessionId,
      mode: 'form',
      message,
      requestedSchema: { type: 'object', properties },
    });
    const content = 'content' in response && isRecord(response.content) ? response.content : {};
    return [content.answer, content.answer_custom].find((answer) => typeof answer === 'string');
  }

  private pathOf(file: string): string {
    return path.join(this.options.cwd, file);
  }

  private update(update: acp.SessionUpdate): Promise<void> {
    const { client, sessionId, signal } = this.options;
    signal.throwIfAborted();
    return client.notify('session/update', { sessionId, update });
  }

  private async step(
    kind: acp.ToolKind,
    title: string,
    rawInput: object,
    work: () => Outcome | Promise<Outcome>,
  ): Promise<Outcome> {
    const toolCallId = randomUUID();
    await this.update({
      sessionUpdate: 'tool_call',
      toolCallId,
      kind,
      title,
      rawInput,
      status: 'in_progress',
    });
    await sleep(STEP_MS, this.options.signal);
    const outcome = await work();
    const status = outcome.ok ? 'completed' : 'failed';
    await this.update({ sessionUpdate: 'tool_call_update', toolCallId, status, rawOutput: outcome.output });
    return outcome;
  }
}
