import type { ContentChunk, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import { clip, withCommandMasked } from '@quarterdeck/base';
import type { TurnContext } from '../executor.js';
import type { RunRedactor } from '../turn/run-redactor.js';

/** Tools read and write whole files. The transcript is for following along. */
const TOOL_TEXT_LIMIT = 4000;

function outputOf({ content, rawOutput }: ToolCallUpdate): unknown {
  const parts = (content ?? []).flatMap((part) => {
    if (part.type === 'diff') return [`Changed ${part.path}`];
    return part.type === 'content' && part.content.type === 'text' ? [part.content.text] : [];
  });
  return parts.length > 0 ? parts.join('\n') : rawOutput;
}

function bounded(value: unknown, redactor: RunRedactor): unknown {
  const clipped = redactor.maskFields(value ?? null, { maxLength: TOOL_TEXT_LIMIT });
  const json = JSON.stringify(clipped);
  return json.length > 4 * TOOL_TEXT_LIMIT ? clip(json, TOOL_TEXT_LIMIT) : clipped;
}

/** Turns an agent's stream of updates into whole messages and tool events. */
export class Transcript {
  /** What the agent has said in answer to the last prompt. */
  messages: string[] = [];
  private unfinished: { id?: string | null; text: string } = { text: '' };
  private readonly openCalls = new Map<string, ToolCallUpdate>();
  private readonly announced = new Set<string>();
  private isRecording = false;

  constructor(private readonly turn: Pick<TurnContext, 'emit' | 'redactor'>) {}

  /** What comes before the first prompt is replayed history or a notice, and is dropped. */
  prompted(text: string): void {
    this.isRecording = true;
    this.messages = [];
    this.emitMessage('user', text);
  }

  add(update: SessionUpdate): void {
    if (!this.isRecording) return;
    if (update.sessionUpdate === 'agent_message_chunk') this.addChunk(update);
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update')
      this.track(update);
  }

  /** All that is known of a tool call, as an update or a permission request holds only what changed. */
  track(update: ToolCallUpdate): ToolCallUpdate {
    this.endMessage();
    const { toolCallId } = update;
    const known = this.openCalls.get(toolCallId);
    const changes = Object.fromEntries(Object.entries(update).filter(([, value]) => value != null));
    const call: ToolCallUpdate = {
      ...known,
      ...changes,
      toolCallId,
      _meta: { ...known?._meta, ...update._meta },
    };
    this.openCalls.set(toolCallId, call);
    // The input of a pending call may still be arriving.
    if (call.status && call.status !== 'pending') this.announce(call);
    if (call.status === 'completed' || call.status === 'failed') this.recordEnd(call);
    return call;
  }

  /** Shows that a call has begun, once. */
  announce(call: ToolCallUpdate): void {
    if (this.announced.has(call.toolCallId)) return;
    this.announced.add(call.toolCallId);
    const paths = call.locations?.map(({ path }) => path) ?? [];
    const input = call.rawInput ?? (paths.length > 0 ? { paths } : null);
    this.turn.emit({
      event_type: 'pre_tool',
      tool_name: nameOf(call, this.turn.redactor),
      tool_input: bounded(withCommandMasked(input), this.turn.redactor),
    });
  }

  endMessage(): void {
    const { text } = this.unfinished;
    this.unfinished = { text: '' };
    if (!text.trim()) return;
    this.messages.push(text);
    this.emitMessage('assistant', text);
  }

  private addChunk({ content, messageId, _meta }: ContentChunk): void {
    if (content.type !== 'text') return;
    // Gemini starts a message over when its model's stream breaks.
    if (_meta?.reset === true) this.unfinished = { text: '' };
    if (messageId && messageId !== this.unfinished.id) this.endMessage();
    this.unfinished = { id: messageId ?? this.unfinished.id, text: this.unfinished.text + content.text };
  }

  private recordEnd(call: ToolCallUpdate): void {
    this.openCalls.delete(call.toolCallId);
    this.announced.delete(call.toolCallId);
    const output = bounded(outputOf(call), this.turn.redactor);
    const reason = typeof output === 'string' ? output : 'The tool failed.';
    this.turn.emit({
      event_type: 'post_tool',
      tool_name: nameOf(call, this.turn.redactor),
      ...(call.status === 'failed' ? { error: reason } : { tool_output: output }),
    });
  }

  private emitMessage(role: string, text: string): void {
    this.turn.emit({ event_type: 'message', role, content: [{ type: 'text', text }] });
  }
}

/** A command's title is the command itself. */
function nameOf({ title, name, kind }: ToolCallUpdate, redactor: RunRedactor): string {
  return redactor.mask(title || name || kind || 'tool', { byShape: true, maxLength: 200 });
}
