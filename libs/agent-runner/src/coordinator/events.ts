import { clip, isRecord, mapStrings } from '@quarterdeck/base';
import type { TurnEvent } from '../executor.js';
import type { RunRedactor } from '../turn/run-redactor.js';

/** @limit The characters of each text in an event. The rest is cut, and the cut is marked. */
const MAX_EVENT_TEXT = 50_000;

/** What the runner itself adds to a transcript. */
export function notice(text: string): TurnEvent {
  return { event_type: 'message', role: 'system', content: [{ type: 'text', text }] };
}

export function shorten(text: string, length: number): string {
  return text.length <= length ? text : `${clip(text, length)}\n[cut from ${text.length} characters]`;
}

/** An executor's event without secrets, and with each long text cut. */
export function storable(event: TurnEvent, redactor: RunRedactor): TurnEvent {
  return mapStrings(redactor.maskFields(event), (text) => shorten(text, MAX_EVENT_TEXT));
}

/** Stands for an event that is too large although each of its texts was cut. */
export function outlineOf({ event_type, tool_name, role }: TurnEvent, bytes: number): TurnEvent {
  const text = `[left out: ${bytes} bytes]`;
  if (event_type === 'pre_tool') return { event_type, tool_name, tool_input: { input: text } };
  if (event_type === 'post_tool') return { event_type, tool_name, tool_output: text };
  return { ...notice(text), event_type, role };
}

/** What the agent says in this event, if it is one of its messages. */
export function assistantText({ event_type, role, content }: TurnEvent): string {
  if (event_type !== 'message' || role !== 'assistant' || !Array.isArray(content)) return '';
  return content.map(({ text }) => (typeof text === 'string' ? text : '')).join('');
}

/** Upstream's coordinator refuses a tool's input that is no object. */
export function withObjectInput(event: TurnEvent): TurnEvent {
  const { tool_input: input } = event;
  return input == null || isRecord(input) ? event : { ...event, tool_input: { input } };
}
