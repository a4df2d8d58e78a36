import { randomUUID } from 'node:crypto';
import type { CallApproval, ChatEvent, ErrorEvent, ToolCall } from '@quarterdeck/assistant-wire';
import type { ModelCall } from '../model/reply.js';
import type { StoredItem, ToolItem } from '../threads/schema.js';
import { isReport, UNKNOWN_OUTCOME } from './history.js';
import type { TurnWriter } from './turn-writer.js';

export type Emit = (event: ChatEvent) => void;

/** How a call ended. `output` is for the model, and `result` for the person. */
export type CallEnd = Required<Pick<ToolCall, 'outcome' | 'result'>> &
  Pick<ToolCall, 'follows'> & { output: string };

const NOT_SENT = 'The turn ended before this call was made, so nothing was done.';

export const stamp = (): { id: string; created_at: string } => ({
  id: `item_${randomUUID()}`,
  created_at: new Date().toISOString(),
});

export const answerIdOf = (userItem: { id: string }): string => `${userItem.id}_answer`;

const isOpenCall = (item: StoredItem): item is ToolItem =>
  item.type === 'tool' && item.replay !== undefined && item.replay.output === undefined;

interface TranscriptOptions {
  /** How long new text may stay unstored. */
  textDelayMs: number;
  /** The id of the first text. A stream names its answer beforehand. */
  answerId?: string;
}

/** A turn's items. Each change of one goes to the turn's stream and to its thread. */
export class Transcript {
  /** All text of the turn. */
  text = '';
  readonly toolsCalled = new Set<string>();
  /** By id, in the thread's order. */
  private readonly byId: Map<string, StoredItem>;
  private answer: Extract<StoredItem, { type: 'assistant' }> | undefined;
  private isClosed = false;

  /** `stored` is what the thread has of this turn, from its message on. */
  constructor(
    stored: StoredItem[],
    private readonly writer: Pick<TurnWriter, 'put'>,
    private readonly emit: Emit,
    private readonly options: TranscriptOptions,
  ) {
    this.byId = new Map(stored.filter((item) => !isReport(item)).map((item) => [item.id, item]));
  }

  get items(): StoredItem[] {
    return [...this.byId.values()];
  }

  get openCalls(): ToolItem[] {
    return this.items.filter(isOpenCall);
  }

  addText(piece: string): void {
    if (this.isClosed) return;
    const { answerId, textDelayMs } = this.options;
    const delta = this.text && !this.answer ? `\n\n${piece}` : piece;
    const before = this.answer ?? { ...stamp(), ...(!this.text && answerId && { id: answerId }), text: '' };
    this.text += delta;
    this.answer = { ...before, type: 'assistant', text: before.text + piece };
    this.put(this.answer, textDelayMs);
    this.emit({ event: 'response_delta', data: { delta } });
  }

  /** The calls are stored in the model's order, since the first bears its signature. */
  beginStep(
    calls: { model: ModelCall; shown: Pick<ToolCall, 'server' | 'tool_name' | 'arguments'> }[],
  ): void {
    if (this.isClosed) return;
    this.answer = undefined;
    for (const { model, shown } of calls) {
      const call: ToolCall = { call_id: model.id, ...shown, status: 'in_progress' };
      this.put({ ...stamp(), type: 'tool', call, replay: { call: model, step: calls[0]!.model.id } });
      this.toolsCalled.add(shown.tool_name);
      this.emit({ event: 'tool_call', data: call });
    }
  }

  setApproval(callId: string, approval: Partial<CallApproval>): void {
    const item = this.openCall(callId);
    if (item) this.put({ ...item, approval: { ...item.approval!, ...approval } });
  }

  /** From here on the call may take effect, whatever becomes of the turn. */
  markSent(callId: string): void {
    const item = this.openCall(callId);
    if (item) this.put({ ...item, replay: { ...item.replay, isSent: true } });
  }

  endCall(callId: string, { output, ...end }: CallEnd): void {
    const item = this.openCall(callId);
    if (!item) return;
    const status = end.outcome === 'ok' || end.outcome === 'warning' ? 'completed' : 'failed';
    const call: ToolCall = { ...item.call, ...end, status };
    this.put({
      ...item,
      // A stream's client needs an end for each call. The thread keeps the last status that was known.
      call: end.outcome === 'unknown' ? { ...call, status: 'in_progress' } : call,
      replay: { ...item.replay, output },
      ...(item.approval?.state === 'waiting' && { approval: { ...item.approval, state: 'lapsed' } }),
    });
    this.emit({ event: 'tool_call', data: call });
  }

  /** Ends the open calls that will get no reply. */
  abandonCalls(isKept: (item: ToolItem) => boolean = () => false): void {
    for (const { call, replay } of this.openCalls.filter((item) => !isKept(item))) {
      const [outcome, result] = replay.isSent
        ? (['unknown', UNKNOWN_OUTCOME] as const)
        : (['not_made', NOT_SENT] as const);
      this.endCall(call.call_id, { outcome, result, output: result });
    }
  }

  /** Nothing changes after this, whatever the work that was cut off still reports. */
  close({ error, isStopped }: { error?: ErrorEvent; isStopped?: boolean } = {}): void {
    const last = this.items.at(-1);
    if (error) this.put({ ...stamp(), type: 'error', error });
    else if (isStopped && last && last.type !== 'error') this.put({ ...last, stopped: true });
    this.isClosed = true;
  }

  private openCall(callId: string): ToolItem | undefined {
    return this.isClosed ? undefined : this.openCalls.find(({ call }) => call.call_id === callId);
  }

  private put(item: StoredItem, delayMs?: number): void {
    this.byId.set(item.id, item);
    this.writer.put(item, delayMs);
  }
}
