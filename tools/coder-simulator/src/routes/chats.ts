import { Hono, type Context } from 'hono';
import * as z from 'zod';
import { Chat, textOf } from '../model/chat.js';
import type { Deployment } from '../model/deployment.js';
import { found, invalid, Refusal } from '../refusal.js';
import { chatJson, diffJson, pullRequestState } from './chat-json.js';
import { Id, page, pathId, queryNumber, readBody, search } from './input.js';

const Labels = z
  .record(
    z
      .string()
      .max(64)
      .regex(/^[a-z0-9][a-z0-9._/-]*$/i),
    z
      .string()
      .min(1)
      .refine((value) => Buffer.byteLength(value) <= 256, 'Longer than 256 bytes'),
  )
  .refine((labels) => Object.keys(labels).length <= 50, 'More than 50 labels');
const Content = z
  .array(z.object({ type: z.literal('text'), text: z.string().regex(/\S/, 'Text cannot be empty') }))
  .min(1);
const NewChat = z.object({
  organization_id: Id,
  content: Content,
  workspace_id: Id.nullish(),
  labels: Labels.nullish(),
  model_config_id: Id.nullish(),
  client_type: z.enum(['ui', 'api']).optional(),
});
const NewMessage = z.object({ content: Content, busy_behavior: z.enum(['queue', 'interrupt']).optional() });
const ChatChange = z
  .object({
    title: z.string().min(1),
    labels: Labels,
    archived: z.boolean(),
    workspace_id: Id,
    pin_order: z.int().min(0),
  })
  .partial();

const MAX_CREATE_BYTES = 256 * 1024;
const MICROS_PER_TURN = 12_500;

export function chatRoutes(deployment: Deployment): Hono {
  const json = (chat: Chat) => chatJson(chat, deployment.modelId);
  const chatOf = (c: Context) => found(deployment.chats.get(pathId(c)));
  const ownChats = () => [...deployment.chats.values()].filter((chat) => chat.owner === deployment.me);
  const writableChat = (c: Context) => {
    const chat = chatOf(c);
    if (chat.owner !== deployment.me) throw new Refusal(403, 'Only the chat owner may do this.');
    if (chat.archived) throw new Refusal(400, 'Cannot change an archived chat.');
    return chat;
  };
  const workspaceOf = (id: string) => {
    const workspace = deployment.workspaces.get(id);
    if (!workspace || workspace.deleted)
      throw new Refusal(400, 'Workspace not found or you do not have access to this resource');
    return workspace;
  };
  const takeQueued = (c: Context, chat: Chat) => {
    if (chat.queue.length === 0) throw new Refusal(409, 'Chat has no queued messages.');
    const entry = found(chat.queue.find(({ id }) => String(id) === c.req.param('entry')));
    chat.queue.splice(chat.queue.indexOf(entry), 1);
    return entry;
  };

  return new Hono()
    .get('/', (c) => {
      const labels = (c.req.queries('label') ?? []).map((label) => {
        const [, key, value] = /^([^:]+):(.+)$/s.exec(label) ?? [];
        if (!key) throw new Refusal(400, `Invalid label filter: "${label}" (expected format key:value)`);
        return { key, value };
      });
      const rank = (chat: Chat) => chat.pinOrder || Number.MAX_SAFE_INTEGER;
      const rows = search(c, ownChats(), {
        subject: 'chat',
        defaults: { archived: 'false' },
        lists: ['pr_status'],
        filters: {
          archived: (chat, value) => String(chat.archived) === value,
          title: (chat, value) => chat.title.toLowerCase().includes(value),
          has_unread: (chat, value) => String(chat.turns > 0) === value,
          pr: (chat, value) => String(chat.changes?.pullRequest) === value,
          pr_status: (chat, value) => pullRequestState(chat.changes) === value,
        },
      })
        .filter((chat) => labels.every(({ key, value }) => chat.labels[key] === value))
        .sort((a, b) => rank(a) - rank(b) || (a.updatedAt < b.updatedAt ? 1 : -1));
      const after = c.req.query('after_id');
      const start = rows.findIndex(({ id }) => id === after) + 1;
      return c.json(page(c, after && start === 0 ? [] : rows.slice(start), 50).map(json));
    })
    .post('/', async (c) => {
      if (Buffer.byteLength(await c.req.text()) > MAX_CREATE_BYTES)
        throw new Refusal(413, 'Request body too large.');
      const body = await readBody(c, NewChat);
      const organization = deployment.organizations.find(({ id }) => id === body.organization_id);
      if (!organization) throw new Refusal(403, 'You are not a member of the specified organization.');
      if (body.model_config_id && body.model_config_id !== deployment.modelId)
        throw new Refusal(400, 'Invalid model config ID.');
      const workspace = body.workspace_id ? workspaceOf(body.workspace_id) : undefined;
      if (workspace && workspace.latest.version.template.organization !== organization)
        throw new Refusal(400, 'Workspace does not belong to the specified organization.');
      const chat = new Chat(deployment, deployment.me, organization, workspace);
      chat.labels = body.labels ?? {};
      deployment.chats.set(chat.id, chat);
      chat.send(textOf(body));
      return c.json(json(chat), 201);
    })
    .get('/by-workspace', (c) => {
      const ids = c.req.query('workspace_ids')?.split(',').filter(Boolean) ?? [];
      if (!z.array(Id).max(25).safeParse(ids).success)
        throw new Refusal(400, 'workspace_ids takes at most 25 UUIDs.');
      return c.json(
        Object.fromEntries(
          ownChats().flatMap(({ id, workspace, archived }) =>
            workspace && !archived && ids.includes(workspace.id) ? [[workspace.id, id]] : [],
          ),
        ),
      );
    })
    .get('/:id', (c) => {
      const chat = chatOf(c);
      return c.json({
        ...json(chat),
        queued_for_capacity: deployment.awaitingCapacity.has(chat) || undefined,
      });
    })
    .patch('/:id', async (c) => {
      const chat = chatOf(c);
      const { workspace_id, pin_order = chat.pinOrder, ...fields } = await readBody(c, ChatChange);
      if (fields.archived === chat.archived)
        throw new Refusal(400, chat.archived ? 'Chat is already archived.' : 'Chat is not archived.');
      if (fields.archived && chat.active)
        throw new Refusal(
          409,
          'Cannot archive an active chat. Interrupt or wait for the chat to finish first.',
        );
      Object.assign(chat, fields, {
        pinOrder: pin_order,
        workspace: workspace_id ? workspaceOf(workspace_id) : chat.workspace,
      });
      chat.touch();
      return c.body(null, 204);
    })
    .post('/:id/messages', async (c) => {
      const chat = writableChat(c);
      const body = await readBody(c, NewMessage);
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
      if (!chat.active) throw new Refusal(409, 'Chat is not in an interruptible state.');
      chat.interrupt();
      return c.json(json(chat));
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
    })
    .get('/:id/cost', (c) => {
      const { id, turns } = chatOf(c);
      return c.json({
        chat_id: id,
        total_cost_micros: turns * MICROS_PER_TURN,
        request_count: turns,
        unpriced_request_count: 0,
      });
    })
    .get('/:id/diff', (c) => c.json(diffJson(chatOf(c))));
}
