import { createRoute } from '@hono/zod-openapi';
import { AppError } from '@quarterdeck/base';
import { disconnectSignal } from '@quarterdeck/http/server';
import * as z from 'zod';
import { answerApproval } from '../../approvals/answers.js';
import { ApprovalBody, ChatBody } from '../../chat/request.js';
import { ruled } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import {
  type App,
  BODY_ERRORS,
  errorReply,
  GUARD_ERRORS,
  jsonBody,
  jsonReply,
  respondWithEvents,
  withCheckedBody,
} from '../routing.js';

export const TURN_ERRORS = {
  ...GUARD_ERRORS,
  ...BODY_ERRORS,
  404: errorReply("The thread id is another person's."),
  409: errorReply('The thread has a turn under way.'),
  500: errorReply('The thread cannot be read.'),
  503: errorReply('Too many turns at once.'),
};

const streamChat = createRoute({
  method: 'post',
  path: '/chat/stream',
  summary: 'Answers a message. Closing the connection cancels the turn.',
  ...ruled('*:write'),
  middleware: [withCheckedBody],
  request: { body: jsonBody(ChatBody) },
  responses: {
    200: {
      description:
        'The events thinking {content, thread_id}; tool_call {call_id, server, tool_name, arguments, status, result, outcome, follows}; response_delta {delta, accumulated}; approval_required {approval_id, summary, actions}; error {error_type, message, recoverable}; and last, done {final_output, tools_called, success, thread_id, request_id, model}. accumulated repeats the text so far, so deltas come less often as it grows, unless the request turns it off.',
      content: { 'text/event-stream': {} },
    },
    ...TURN_ERRORS,
  },
});

export const Started = z.object({ thread_id: z.string(), request_id: z.string() });

const beginTurn = createRoute({
  method: 'post',
  path: '/chat/turns',
  summary: 'Begins a turn that needs no connection. /ws/threads/{id} shows it as it happens.',
  ...ruled('*:write'),
  middleware: [withCheckedBody],
  request: { body: jsonBody(ChatBody.omit({ accumulated: true })) },
  responses: {
    202: jsonReply('The message is stored, and its turn runs.', Started),
    ...TURN_ERRORS,
    404: errorReply('thread_id names no thread of the caller. Leave it out to begin one.'),
  },
});

const takeAnswer = createRoute({
  method: 'post',
  path: '/chat/approvals/{id}',
  summary: "Answers an approval_required event, once. Only its turn's user or an admin can.",
  ...ruled('*:write'),
  middleware: [withCheckedBody],
  request: { params: z.object({ id: z.string() }), body: jsonBody(ApprovalBody) },
  responses: {
    200: jsonReply('The answer was taken.', ApprovalBody),
    404: errorReply('The approval is not open.'),
    ...GUARD_ERRORS,
    ...BODY_ERRORS,
  },
});

export const openSocket = createRoute({
  method: 'get',
  path: '/ws/chat',
  summary:
    'A WebSocket. It takes plain text, the body of /chat/stream, {type: "cancel"} and {type: "approval", approval_id, approved}.',
  ...ruled('*:write'),
  responses: {
    101: {
      description:
        'Frames of {event, data}, with the events of /chat/stream. A browser offers the protocols bearer and its token.',
    },
    503: errorReply('Too many sockets.'),
    ...GUARD_ERRORS,
  },
});

export function addChatRoutes(app: App, { chat, turns }: Dependencies): void {
  app.openapi(streamChat, async (context) => {
    const { outgoing } = context.env;
    const turn = await chat.accept(context.req.valid('json'), context.var, disconnectSignal(outgoing));
    outgoing.setHeader('x-request-id', turn.request.requestId);
    return respondWithEvents(context, (stream) =>
      turn.run(({ event, data }) => stream.send(data, { event })),
    );
  });
  app.openapi(beginTurn, async (context) =>
    context.json(await chat.begin(context.req.valid('json'), context.var), 202),
  );
  app.openapi(takeAnswer, async (context) => {
    const { approved } = context.req.valid('json');
    await answerApproval(turns, { id: context.req.valid('param').id, approved }, context.var.principal);
    return context.json({ approved }, 200);
  });
  // Node hands an upgrade to socket.ts before any route sees it, so this one gets only plain requests.
  app.openapi(openSocket, () => {
    throw new AppError('not_found', 'Only a WebSocket is served here.', {
      hint: 'Over HTTP, use POST /chat/stream.',
    });
  });
}
