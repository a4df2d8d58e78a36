import { randomUUID } from 'node:crypto';
import type { ChatEvent, ErrorEvent, ToolCall } from '@quarterdeck/assistant-wire';
import type { Reply } from '@quarterdeck/mcp-core';
import type { ModelCall } from '../model/reply.js';
import type { StoredItem } from '../threads/schema.js';

export type Emit = (event: ChatEvent) => void;

interface OpenCall {
  model: ModelCall;
  shown: ToolCall;
  isSent?: boolean;
  output?: string;
}

const CUT_SHORT = 'The turn ended before this call did. If it had begun, it may have been carried out.';
const NOT_SENT = 'The turn ended before this call was made, so nothing was done.';

export const stamp = (): { id: string; created_at: string } => ({
  id: `item_${randomUUID()}`,
  created_at: new Date().toISOString(),
});

export const answerIdOf = (userItem: { id: string }): string => `${userItem.id}_answer`;

/** What a turn has done so far. It tells the client at once, and the thread step by step. */
export class Transcript {
  /** All text of the turn. */
  text = '';
  readonly toolsCalled = new Set<string>();
  private unsavedText = '';
  private step: OpenCall[] = [];
  private savedCalls = 0;
  private readonly queued: StoredItem[] = [];
  private saving: Promise<void> = Promise.resolve();
  private failedSave: Promise<void> | undefined;

  constructor(
    private readonly emit: Emit,
    private readonly append: (items: StoredItem[]) => Promise<void>,
    /** The id of the first text that is stored. A stream names its answer beforehand. */
    private answerId?: string,
  ) {}

  /** Writes are queued, so the model never waits for the disk. Items that wait together share one write. */
  save(...items: StoredItem[]): void {
    const hasWriteWaiting = this.queued.length > 0;
    this.queued.push(...items);
    if (hasWriteWaiting || items.length === 0) return;
    const write = this.saving.then(() => this.append(this.queued.splice(0)));
    this.saving = write.catch(() => void (this.failedSave ??= write));
  }

  /** Waits for the writes so far, and rejects if any of them failed. */
  async saved(): Promise<void> {
    await this.saving;
    await this.failedSave;
  }

  addText(piece: string): void {
    const delta = this.text && !this.unsavedText ? `\n\n${piece}` : piece;
    this.text += delta;
    this.unsavedText += piece;
    this.emit({ event: 'response_delta', data: { delta, accumulated: this.text } });
  }

  beginStep(
    calls: { model: ModelCall; shown: Pick<ToolCall, 'server' | 'tool_name' | 'arguments'> }[],
  ): void {
    this.saveText();
    this.savedCalls = 0;
    this.step = calls.map(({ model, shown }) => ({
      model,
      shown: { call_id: model.id, ...shown, status: 'in_progress' },
    }));
    for (const { shown } of this.step) {
      this.toolsCalled.add(shown.tool_name);
      this.emit({ event: 'tool_call', data: shown });
    }
  }

  argumentsOf(callId: string): Record<string, unknown> | undefined {
    return this.step.find(({ model, output }) => model.id === callId && output === undefined)?.shown
      .arguments;
  }

  /** What the model is told of a call that has ended. */
  outputOf(callId: string): string | undefined {
    return this.step.find(({ model }) => model.id === callId)?.output;
  }

  /** From here on the call may take effect, whatever becomes of the turn. */
  markSent(callId: string): void {
    for (const call of this.step) if (call.model.id === callId) call.isSent = true;
  }

  endCall(
    callId: string,
    { envelope, text }: Pick<Reply, 'text'> & { envelope: Pick<Reply['envelope'], 'success' | 'message'> },
  ): void {
    const call = this.step.find(({ model, output }) => model.id === callId && output === undefined);
    if (!call) return;
    call.output = text;
    call.shown = {
      ...call.shown,
      status: envelope.success ? 'completed' : 'failed',
      result: envelope.message,
    };
    this.emit({ event: 'tool_call', data: call.shown });
    // Calls are stored in the model's order, since the first bears its signature. They are stored early, since
    // a later call may wait minutes for its approval.
    const open = this.step.findIndex(({ output }) => output === undefined);
    const ended = this.step.slice(this.savedCalls, open === -1 ? undefined : open);
    this.savedCalls += ended.length;
    const step = this.step[0]!.model.id;
    this.save(
      ...ended.map(({ model, shown, output = '' }): StoredItem => ({
        ...stamp(),
        type: 'tool',
        call: shown,
        replay: { call: model, output, step },
      })),
    );
  }

  /** Fails the calls that are still open, and queues what is left to store. */
  close(error: ErrorEvent | undefined): void {
    for (const { model, isSent } of this.step) {
      const text = isSent ? CUT_SHORT : NOT_SENT;
      this.endCall(model.id, { envelope: { success: false, message: text }, text });
    }
    this.saveText();
    if (error) this.save({ ...stamp(), type: 'error', error });
  }

  private saveText(): void {
    if (!this.unsavedText) return;
    const { id, created_at } = stamp();
    this.save({ id: this.answerId ?? id, created_at, type: 'assistant', text: this.unsavedText });
    this.answerId = undefined;
    this.unsavedText = '';
  }
}
