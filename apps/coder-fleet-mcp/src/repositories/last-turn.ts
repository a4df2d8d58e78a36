import type { ChatMessage, Chats } from '@quarterdeck/coder-client';
import { unlessStatus } from '@quarterdeck/coder-client/rules';
import * as z from 'zod';
import { toLogEntry } from './chat-log.js';
import type { LastTurn, LogEntry } from './conversation.js';

const Questions = z.object({
  questions: z.array(
    z.object({
      question: z.string(),
      options: z.array(z.object({ label: z.string(), description: z.string().nullish() })).nullish(),
    }),
  ),
});
const StoredPlan = z.object({ file_id: z.string() });

const wordsOf = ({ said, content }: LogEntry): string => said ?? content;

/** The log is newest first. The answer is the newest output with words in it. */
export function lastTurnIn(log: LogEntry[]): LastTurn {
  const inputAt = log.findIndex(({ type }) => type === 'input');
  const turn = log
    .slice(0, inputAt === -1 ? undefined : inputAt)
    .filter(({ type, content }) => type !== 'system' && content !== '');
  const answer = turn.find((entry) => entry.type === 'output' && wordsOf(entry) !== '');
  return {
    input: log[inputAt] && { time: log[inputAt].time },
    answer: answer && wordsOf(answer),
    isWhole: log.length === 0 || (answer !== undefined && answer === turn[0] && !answer.callsTool),
    hasQueue: false,
  };
}

function questionText(args: unknown): string {
  const questions = Questions.safeParse(args).data?.questions;
  if (!questions) return JSON.stringify(args) ?? '';
  return questions
    .flatMap(({ question, options }) => [
      question,
      ...(options ?? []).map(
        ({ label, description }) => `- ${label}${description ? `: ${description}` : ''}`,
      ),
    ])
    .join('\n');
}

/** The call with which a turn in plan mode ends, and its result. Messages are newest first. */
function closingCall(messages: ChatMessage[]): { tool?: string; args: unknown; result: unknown } | undefined {
  const at = messages.findIndex(({ role }) => role === 'assistant' || role === 'user');
  const call = messages[at]?.content.findLast(
    ({ type, tool_name }) =>
      type === 'tool-call' && /^(ask_user_question|propose_plan)$/.test(tool_name ?? ''),
  );
  if (!call) return undefined;
  const outcome = messages
    .slice(0, at + 1)
    .flatMap(({ content }) => content)
    .find(({ type, tool_name }) => type === 'tool-result' && tool_name === call.tool_name);
  return outcome?.is_error ? undefined : { tool: call.tool_name, args: call.args, result: outcome?.result };
}

/** A plan or a question is in a tool call, not in the chat's words, so it is added to the answer. */
export async function readLastChatTurn(
  chats: Pick<Chats, 'messages' | 'file'>,
  id: string,
  signal: AbortSignal,
): Promise<LastTurn> {
  const { messages, queued_messages: queue } = await chats.messages(id, { limit: 200 }, signal);
  const turn = { ...lastTurnIn(messages.map(toLogEntry)), hasQueue: queue.length > 0 };
  const call = closingCall(messages);
  if (!call) return turn;
  const ending = (awaits: LastTurn['awaits'], text: string): LastTurn => ({
    ...turn,
    awaits,
    isWhole: true,
    answer: [turn.answer, text].filter(Boolean).join('\n\n'),
  });
  if (call.tool === 'ask_user_question') return ending('question', questionText(call.args));
  const fileId = StoredPlan.safeParse(call.result).data?.file_id;
  const plan = fileId && (await unlessStatus(chats.file(fileId, signal), 400, 403, 404));
  return ending(
    'plan',
    plan || `Coder has no copy of the plan. It was proposed as ${JSON.stringify(call.args)}`,
  );
}
