import { Hono, type Context } from 'hono';
import type { Chat } from '../model/chat.js';
import type { Deployment } from '../model/deployment.js';
import { textOf } from '../model/messages.js';
import { found, invalid, Refusal } from '../refusal.js';
import { requireBudget, requireGateway } from './access.js';
import { NewMessage, pathChat } from './chat-input.js';
import { chatJson } from './chat-json.js';
import { queryNumber, readBody } from './input.js';
import { chooseModel } from './models.js';

/** A chat's messages, its queue and its interruption. */
export function chatMessageRoutes(deployment: Deployment): Hono {
  const chatOf = (c: Context) => pathChat(c, deployment);
  const writableChat = (c: Context) => {
    const chat = chatOf(c);
    requireGateway(deployment);
    if (chat.owner !== deployment.me) throw new Refusal(403, 'Only the chat owner may do this.');
    if (chat.archived) throw new Refusal(400, 'Cannot change an archived chat.');
    return chat;
  };
  const takeQueued = (c: Context, chat: Chat) => {
    if (chat.queue.length === 0) throw new Refusal(409, 'Chat has no queued messages.');
    const entry = found(chat.queue.find(({ id }) => String(id) === c.req.param('entry')));
    chat.queue.splice(chat.queue.indexOf(entry), 1);
    return entry;
  };

  return new Hono()
    .post('/:id/messages', async (c) => {
      const chat = writableChat(c);
      const body = await readBody(c, NewMessage);
      requireBudget(deployment);
      if (body.model_config_id) chat.model = chooseModel(deployment, chat.organization, body.model_config_id);
      chat.effort = body.reasoning_effort ?? chat.effort;
      if (typeof body.plan_mode === 'string') chat.planMode = body.plan_mode === 'plan';
      if (!chat.active && chat.queue.length === 0)
        return c.json({ queued: false, message: chat.send(textOf(body)) });
      const queued_message = chat.enqueue(textOf(body));
      if (!chat.active) chat.runQueued();
      else if (body.busy_behavior === 'interrupt') chat.interrupt();
      return c.json({ queued: true, queued_message });
    })
    .get('/:id/messages', (c) => {
      const chat = chatOf(c);
      const [limit = 50, before, after] = ['limit', 'before_id', 'after_id'].map((name) =>
        queryNumber(c, name),
      );
      if (limit < 1 || limit > 200)
        throw invalid('Invalid limit parameter (1-200).', 'limit', 'out of range');
      if (before && after && after >= before) throw new Refusal(400, 'after_id must be less than before_id.');
      const rows = chat.messages.filter(({ id }) => id > (after ?? 0) && id < (before || Infinity));
      if (before || !after) rows.reverse();
      return c.json({
        messages: rows.slice(0, limit),
        queued_messages: before || after ? [] : chat.queue,
        has_more: rows.length > limit,
      });
    })
    .get('/:id/prompts', (c) => {
      const limit = queryNumber(c, 'limit') || 500;
      if (limit > 2000) throw invalid('Invalid limit parameter (0-2000).', 'limit', 'out of range');
      const prompts = chatOf(c)
        .messages.filter(({ role }) => role === 'user')
        .reverse()
        .slice(0, limit);
      return c.json({ prompts: prompts.map((message) => ({ id: message.id, text: textOf(message) })) });
    })
    .post('/:id/interrupt', (c) => {
      const chat = writableChat(c);
      if (!chat.active && deployment.has('chatStateMachine'))
        throw new Refusal(409, 'Chat is not in an interruptible state.');
      chat.interrupt();
      return c.json(chatJson(deployment, chat));
    })
    .delete('/:id/queue/:entry', (c) => {
      takeQueued(c, writableChat(c));
      return c.body(null, 204);
    })
    .post('/:id/queue/:entry/promote', (c) => {
      const chat = writableChat(c);
      chat.queue.unshift(takeQueued(c, chat));
      if (chat.active) chat.interrupt();
      else chat.runQueued();
      return c.json({ message: 'Queued message promotion accepted.' }, 202);
    });
}
