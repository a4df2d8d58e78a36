import { maskCredentials } from '@quarterdeck/base';
import type { ChatMessage, Chats } from '@quarterdeck/coder-client';
import type { LogEntry } from './conversation.js';

const TYPES = new Map<string | undefined, LogEntry['type']>([
  ['user', 'input'],
  ['assistant', 'output'],
  ['tool', 'tool'],
]);

/** Commands and their output are where credentials turn up. */
function toolText(value: unknown): string {
  return maskCredentials(typeof value === 'string' ? value : (JSON.stringify(value) ?? ''));
}

function partText({
  type = 'part',
  text,
  tool_name = 'tool',
  args,
  result,
  is_error,
}: ChatMessage['content'][number]): string {
  if (type === 'text') return text ?? '';
  if (type === 'tool-call') return `[call ${tool_name}] ${toolText(args)}`;
  if (type === 'tool-result') return `[${is_error ? 'error' : 'result'} of ${tool_name}] ${toolText(result)}`;
  return text ? `[${type}] ${text}` : `[${type}]`;
}

export function toLogEntry({ id, role, created_at, content }: ChatMessage): LogEntry {
  return {
    id,
    type: TYPES.get(role) ?? 'system',
    time: created_at ?? null,
    content: content.map(partText).join('\n'),
    said: content
      .filter(({ type }) => type === 'text')
      .map(partText)
      .join('\n'),
    callsTool: content.some(({ type }) => type === 'tool-call'),
  };
}

/** A chat's messages, newest first, a page at a time. `isLast` says that there are no older ones. */
export async function* messagePages(
  chats: Pick<Chats, 'messages'>,
  id: string,
  signal: AbortSignal,
): AsyncGenerator<{ messages: ChatMessage[]; isLast: boolean }> {
  let before_id: number | undefined;
  for (let isLast = false; !isLast;) {
    const { messages, has_more } = await chats.messages(id, { limit: 200, before_id }, signal);
    before_id = messages.at(-1)?.id;
    isLast = messages.length === 0 || has_more === false;
    yield { messages, isLast };
  }
}
