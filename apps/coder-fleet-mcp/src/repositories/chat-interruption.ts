import { AppError, isAppError, pollUntil } from '@quarterdeck/base';
import type { Chat, Chats, SingleChat } from '@quarterdeck/coder-client';
import { unlessStatus } from '@quarterdeck/coder-client/rules';
import { isActive } from './activity.js';
import type { Interruption, Wait } from './conversation.js';

type InterruptibleChats = Pick<Chats, 'get' | 'messages' | 'dropQueued' | 'interrupt'>;

const isEnding = ({ status }: SingleChat): boolean => status === 'interrupting';
export const activeAmong = (chat: Chat | undefined): SingleChat[] =>
  chat ? [chat, ...chat.children].filter(isActive) : [];

/** Ends the turns of a chat and of its sub-agents, each of which needs an interrupt of its own. */
export async function interruptChat(
  chats: InterruptibleChats,
  id: string,
  clearQueue: boolean,
  wait: Wait,
): Promise<Interruption> {
  // The queue goes first, since its next message leaves it as soon as the turn ends.
  const { queued_messages: entries } = await chats.messages(id, { limit: 1 }, wait.signal);
  const queue = entries.map(({ content }) => content.map(({ text }) => text ?? '').join('\n'));
  let dropped = 0;
  try {
    for (const entry of clearQueue ? entries : []) {
      await unlessStatus(chats.dropQueued(id, entry.id, wait.signal), 404, 409);
      dropped++;
    }
    return { ...(await endTurns(chats, id, queue.length > 0 && !clearQueue, wait)), queue };
  } catch (error) {
    if (!isAppError(error) || dropped === 0) throw error;
    const message = `${error.message} These queued messages were dropped: ${JSON.stringify(queue.slice(0, dropped))}`;
    throw new AppError(error.code, message, { hint: error.hint, retryable: error.retryable });
  }
}

/** With `goesOn`, a queued message is meant to run next. */
async function endTurns(
  chats: InterruptibleChats,
  id: string,
  goesOn: boolean,
  { signal, deadline }: Wait,
): Promise<Omit<Interruption, 'queue'>> {
  let wasWorking = false;
  let isRootCut = false;
  let known: Set<string> | undefined;
  /** Interrupts what still works, and tells whether nothing did. */
  const round = async (): Promise<boolean> => {
    const active = activeAmong(await chats.get(id, signal));
    const first = (known ??= new Set(active.map((chat) => chat.id)));
    // The turn of a queued message, and the sub-agents that it starts, are meant to run.
    const isNextTurn = (chat: SingleChat): boolean =>
      goesOn && (chat.id === id ? isRootCut && !isEnding(chat) : !first.has(chat.id));
    const open = active.filter((chat) => !isNextTurn(chat));
    for (const chat of open) {
      const isCut =
        isEnding(chat) ||
        (await unlessStatus(
          chats.interrupt(chat.id, signal).then(() => true),
          409,
        ));
      wasWorking ||= isCut === true;
      // In `requires_action` an interrupt cancels only the tool calls, and the chat runs on.
      if (chat.id === id && chat.status !== 'requires_action') isRootCut = true;
    }
    return open.length === 0;
  };
  if (await round()) return { wasWorking, hasEnded: true };
  const { done } = await pollUntil(round, Boolean, {
    signal,
    deadline,
    intervalMs: 100,
    maxIntervalMs: 1000,
  });
  return { wasWorking, hasEnded: done };
}
