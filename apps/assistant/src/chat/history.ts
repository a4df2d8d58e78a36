import type { AgentInputItem } from '@openai/agents-core';
import { clip } from '@quarterdeck/base';
import type { Replay, StoredItem } from '../threads/schema.js';

/** An old result has been acted on, and the model can call again for a fresh one. */
const OLD_OUTPUT_CHARS = 4000;

/** Without this line a model takes a stopped request for an open one, and carries it out with the next. */
const UNANSWERED = '(That turn ended before I had answered. I will leave it unless I am asked again.)';

function sizeOf(item: StoredItem): number {
  if (item.replay)
    return JSON.stringify(item.replay.call).length + Math.min(item.replay.output.length, OLD_OUTPUT_CHARS);
  return 'text' in item ? item.text.length : 0;
}

/** The newest whole turns that fit, so that no call is parted from its result. */
export function newestTurns(items: StoredItem[], maxChars: number): StoredItem[] {
  let start = items.length;
  for (
    let index = items.length - 1, size = 0;
    index >= 0 && (size += sizeOf(items[index]!)) <= maxChars;
    index--
  ) {
    if (items[index]!.type === 'user') start = index;
  }
  return items.slice(start);
}

function replayStep(step: Replay[]): AgentInputItem[] {
  return [
    ...step.map(({ call: { id, name, arguments: text, extra_content } }): AgentInputItem => ({
      type: 'function_call',
      callId: id,
      name,
      arguments: text,
      ...(extra_content !== undefined && { providerData: { extra_content } }),
    })),
    ...step.map(({ call: { id, name }, output }): AgentInputItem => ({
      type: 'function_call_result',
      callId: id,
      name,
      status: 'completed',
      output: clip(output, OLD_OUTPUT_CHARS),
    })),
  ];
}

const said = (text: string): AgentInputItem => ({
  role: 'assistant',
  status: 'completed',
  content: [{ type: 'output_text', text }],
});

export function toModelInput(items: StoredItem[]): AgentInputItem[] {
  return items.flatMap((item, index): AgentInputItem[] => {
    if (item.type === 'user') {
      const followsUnanswered = index > 0 && items[index - 1]?.type !== 'assistant';
      return [...(followsUnanswered ? [said(UNANSWERED)] : []), { role: 'user', content: item.text }];
    }
    if (item.type === 'assistant') return [said(item.text)];
    const step = item.replay?.step;
    if (step === undefined || items[index - 1]?.replay?.step === step) return [];
    return replayStep(items.flatMap(({ replay }) => (replay?.step === step ? [replay] : [])));
  });
}
