import { clip, isRecord, withCommandMasked } from '@quarterdeck/base';
import type { TurnContext } from '../executor.js';
import type { Dialect } from '../presets/preset.js';
import type { RunRedactor } from '../turn/run-redactor.js';
import { Answer } from './answer.js';
import { textAt } from './wire/fields.js';
import { ToolCall, type Update } from './wire/shapes.js';

/**
 * Tools read and write whole files. The transcript is for following along.
 * @limit The characters of each value of a tool's input or output in a session's events. The rest is cut.
 */
const TOOL_TEXT_LIMIT = 4000;
/** An agent may never end its calls, and each holds its whole input. */
const MOST_OPEN_CALLS = 200;

function outputOf({ content, rawOutput }: ToolCall): unknown {
  const parts = (content ?? []).flatMap((part) =>
    part.type === 'diff' ? `Changed ${part.path}` : (part.content?.text ?? part.text ?? []),
  );
  return parts.length > 0 ? parts.join('\n') : rawOutput;
}

function bounded(value: unknown, redactor: RunRedactor): unknown {
  const clipped = redactor.maskFields(value ?? null, { maxLength: TOOL_TEXT_LIMIT });
  const json = JSON.stringify(clipped);
  return json.length > 4 * TOOL_TEXT_LIMIT ? clip(json, TOOL_TEXT_LIMIT) : clipped;
}

/** The protocol wants one block with a type. Some agents send a list of blocks, or the bare text. */
function textOf(content: unknown): string {
  if (Array.isArray(content)) return content.map(textOf).join('');
  if (typeof content === 'string') return content;
  return textAt(content, 'text') ?? textAt(content, 'resource', 'text') ?? textAt(content, 'uri') ?? '';
}

/** Turns an agent's stream of updates into whole messages and tool events. */
export class Transcript {
  readonly answer: Answer;
  hasCalledTool = false;
  /** Whether the agent has said anything since its last tool call began. */
  endsWithText = false;
  private readonly openCalls = new Map<string, ToolCall>();
  /** The newest calls that have ended. Some agents say so twice. */
  private readonly ended = new Set<string>();
  private readonly announced = new Set<string>();

  constructor(
    private readonly turn: Pick<TurnContext, 'emit' | 'redactor'>,
    private readonly onCallEnd: (call: ToolCall) => void = () => undefined,
  ) {
    this.answer = new Answer(
      (text) => turn.redactor.mask(text),
      (text) => this.emitMessage('assistant', text),
    );
  }

  prompted(text: string): void {
    this.answer.beginReply();
    this.emitMessage('user', text);
  }

  add(update: Update, dialect: Dialect): void {
    switch (update.sessionUpdate) {
      case 'agent_message_chunk': {
        if (dialect.restartsMessage?.(update)) this.answer.dropMessage();
        const text = textOf(update.content);
        this.endsWithText ||= text.trim() !== '';
        return this.answer.add(text, textAt(update, 'messageId'));
      }
      case 'tool_call':
      case 'tool_call_update': {
        const call = ToolCall.parse(update);
        if (update.sessionUpdate === 'tool_call') this.ended.delete(call.toolCallId);
        return void (this.ended.has(call.toolCallId) || this.track(call));
      }
      case 'notice':
        return this.addNotice([textAt(update, 'title'), textAt(update, 'description')]);
    }
  }

  /** All that is known of a call that asks for permission, as the request holds only what changed. */
  asked(update: ToolCall): ToolCall {
    const known = this.openCalls.get(update.toolCallId)?.rawInput;
    const rawInput =
      isRecord(known) && isRecord(update.rawInput) ? { ...known, ...update.rawInput } : update.rawInput;
    const call = this.track({ ...update, rawInput, status: undefined });
    this.ended.delete(call.toolCallId);
    this.announce(call);
    this.endsWithText = false;
    // Without an id, the next request would inherit the fields of this one.
    if (!call.toolCallId) this.forget('');
    return call;
  }

  private track(update: ToolCall): ToolCall {
    const { toolCallId } = update;
    const known = this.openCalls.get(toolCallId);
    // News of a call that is under way may come in the middle of a sentence.
    if (!known) {
      this.answer.endMessage();
      [this.hasCalledTool, this.endsWithText] = [true, false];
    }
    const changes = Object.fromEntries(Object.entries(update).filter(([, value]) => value != null));
    const call: ToolCall = { ...known, ...changes, toolCallId, _meta: { ...known?._meta, ...update._meta } };
    this.openCalls.set(toolCallId, call);
    // The input of a pending call may still be arriving.
    if (call.status && call.status !== 'pending') this.announce(call);
    if (call.status === 'completed' || call.status === 'failed') this.recordEnd(call);
    const [oldest] = this.openCalls.values();
    if (oldest && this.openCalls.size > MOST_OPEN_CALLS) {
      this.announce(oldest);
      this.forget(oldest.toolCallId);
    }
    return call;
  }

  /** Shows and gives the calls that the agent never ended, as some give no status at all. */
  end(): ToolCall[] {
    for (const call of this.openCalls.values()) this.announce(call);
    this.answer.endMessage();
    return [...this.openCalls.values()];
  }

  /** Shows that a call has begun, once. */
  private announce(call: ToolCall): void {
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

  private forget(toolCallId: string): void {
    this.openCalls.delete(toolCallId);
    this.announced.delete(toolCallId);
  }

  private recordEnd(call: ToolCall): void {
    this.forget(call.toolCallId);
    if (this.ended.size >= MOST_OPEN_CALLS) this.ended.clear();
    if (call.toolCallId) this.ended.add(call.toolCallId);
    const output = bounded(outputOf(call), this.turn.redactor);
    const reason = typeof output === 'string' ? output : 'The tool failed.';
    this.turn.emit({
      event_type: 'post_tool',
      tool_name: nameOf(call, this.turn.redactor),
      ...(call.status === 'failed' ? { error: reason } : { tool_output: output }),
    });
    this.onCallEnd(call);
  }

  private addNotice(parts: (string | undefined)[]): void {
    const text = parts.filter(Boolean).join(': ');
    if (text)
      this.emitMessage(
        'system',
        this.turn.redactor.mask(text, { byShape: true, maxLength: TOOL_TEXT_LIMIT }),
      );
  }

  private emitMessage(role: string, text: string): void {
    this.turn.emit({ event_type: 'message', role, content: [{ type: 'text', text }] });
  }
}

/** A command's title is the command itself. */
function nameOf({ title, name, kind }: ToolCall, redactor: RunRedactor): string {
  return redactor.mask(title || name || kind || 'tool', { byShape: true, maxLength: 200 });
}
