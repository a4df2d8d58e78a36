import { randomUUID } from 'node:crypto';
import { AppError, isAppError, isRecord, linkedController, readJson } from '@quarterdeck/base';
import { decodeMessage } from '@quarterdeck/http';
import * as z from 'zod';
import { answerApproval } from '../approvals/answers.js';
import { ApprovalBody, ChatBody } from '../chat/request.js';
import { validate } from '../validation.js';
import type { Dependencies } from './dependencies.js';
import type { Peer } from './peer.js';

const SocketApproval = ApprovalBody.extend({ approval_id: z.string() });

/** A frame is a JSON object, or else a message in plain text. */
function readFrame(bytes: Buffer): Record<string, unknown> {
  const text = decodeMessage(bytes, 'The message');
  try {
    const json = text.trimStart().startsWith('{') && readJson(text, 'The message');
    if (isRecord(json)) return json;
  } catch (error) {
    if (!isAppError(error) || error.reason !== 'not_json') throw error;
  }
  return { message: text };
}

/** A socket runs one turn at a time. A message that names no thread continues the one before. */
export function serveChat(
  { socket, principal, send, refuse, closed }: Peer,
  { chat, turns }: Dependencies,
): void {
  let turn: AbortController | undefined;
  let thread_id: string | undefined;

  const receive = async (bytes: Buffer, requestId: string): Promise<void> => {
    const frame = readFrame(bytes);
    if (frame.type === 'cancel') return turn?.abort();
    if (frame.type === 'approval') {
      const { approval_id, approved } = validate(SocketApproval, frame);
      return answerApproval(turns, { id: approval_id, approved }, principal);
    }
    if (turn)
      throw new AppError('conflict', 'This socket has a turn under way.', {
        hint: 'Wait for `done`, or send {"type":"cancel"}.',
        reason: 'thread_busy',
      });
    const body = validate(ChatBody, { thread_id, ...frame });
    const { controller, release } = linkedController(closed);
    turn = controller;
    try {
      const accepted = await chat.accept(body, { principal, requestId }, turn.signal);
      thread_id = accepted.request.threadId;
      await accepted.run(send);
    } finally {
      release();
      turn = undefined;
    }
  };

  socket.on('message', (data: Buffer) => {
    // A closing socket still delivers what its peer sends.
    if (socket.readyState !== socket.OPEN) return;
    const requestId = randomUUID();
    receive(data, requestId).catch((thrown: unknown) => refuse(thrown, requestId));
  });
}
