import type { Chat, ChatMessage, Chats } from '@quarterdeck/coder-client';
import * as z from 'zod';
import { messagePages } from './chat-log.js';
import type { Command } from './conversation.js';

/** @limit Pages of 200 messages of a chat that `keep_unfinished` reads for git commands. An agent with more is kept. */
const MAX_PAGES = 10;
const Call = z.object({ command: z.string() });
const Result = z.object({
  exit_code: z.number().optional(),
  success: z.boolean().optional(),
  output: z.string().catch(''),
});

/** The shell commands of a chat and its sub-agents, oldest first. Undefined if a log is too long to read. */
export async function readCommands(
  chats: Pick<Chats, 'messages'>,
  chat: Chat,
  signal: AbortSignal,
): Promise<Command[] | undefined> {
  const messages: ChatMessage[] = [];
  for (const { id } of [chat, ...chat.children]) {
    let pages = 0;
    for await (const page of messagePages(chats, id, signal)) {
      if (++pages === MAX_PAGES && !page.isLast) return undefined;
      messages.push(...page.messages);
    }
  }
  // Message ids count across chats.
  const parts = messages.sort((a, b) => a.id - b.id).flatMap(({ content }) => content);
  const results = new Map(
    parts.filter(({ type }) => type === 'tool-result').map((part) => [part.tool_call_id, part]),
  );
  return parts.flatMap(({ type, args, tool_call_id }) => {
    const line = type === 'tool-call' && Call.safeParse(args).data?.command;
    if (!line) return [];
    const part = results.get(tool_call_id);
    const { exit_code, success, output = '' } = Result.safeParse(part?.result).data ?? {};
    return {
      line,
      output,
      hasSucceeded: part !== undefined && !part.is_error && !exit_code && success !== false,
    };
  });
}
