import { Hono, type Context } from 'hono';
import * as z from 'zod';
import { mayChat, mayReadChat } from '../model/access.js';
import { pullRequestState } from '../model/changes.js';
import { Chat } from '../model/chat.js';
import type { Deployment } from '../model/deployment.js';
import { textOf } from '../model/messages.js';
import { found, Refusal } from '../refusal.js';
import { requireBudget, requireGateway } from './access.js';
import { ChatChange, NewChat, pathChat } from './chat-input.js';
import { chatJson, costJson, diffJson, fetchedChatJson, listedChatJson } from './chat-json.js';
import { Id, page, pathId, readBody, search } from './input.js';
import { chooseModel } from './models.js';

const MAX_CREATE_BYTES = 256 * 1024;

function checkArchiving(deployment: Deployment, chat: Chat, archived: boolean): void {
  if (chat.parent) throw new Refusal(400, 'Chat archive state can only be changed on the root chat.');
  if (archived === chat.archived)
    throw new Refusal(400, archived ? 'Chat is already archived.' : 'Chat is not archived.');
  if (archived && deployment.has('chatStateMachine') && chat.family.some(({ active }) => active))
    throw new Refusal(409, 'Cannot archive an active chat. Interrupt or wait for the chat to finish first.');
}

export function chatRoutes(deployment: Deployment): Hono {
  const chatOf = (c: Context) => pathChat(c, deployment);
  const readableChats = () => [...deployment.chats.values()].filter((chat) => mayReadChat(deployment, chat));
  const ownChats = () => readableChats().filter((chat) => chat.owner === deployment.me && !chat.parent);
  const workspaceOf = (id: string) => {
    const workspace = deployment.workspaces.get(id);
    if (!workspace || workspace.deleted)
      throw new Refusal(400, 'Workspace not found or you do not have access to this resource');
    return workspace;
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
          has_unread: (chat, value) => String(chat.unread) === value,
          pr: (chat, value) => String(chat.changes?.pullRequest) === value,
          pr_status: (chat, value) => pullRequestState(chat.changes) === value,
        },
      })
        .filter((chat) => labels.every(({ key, value }) => chat.labels[key] === value))
        .sort((a, b) => rank(a) - rank(b) || (a.updatedAt < b.updatedAt ? 1 : -1));
      const after = c.req.query('after_id');
      const start = rows.findIndex(({ id }) => id === after) + 1;
      return c.json(
        page(c, after && start === 0 ? [] : rows.slice(start), 50).map((chat) =>
          listedChatJson(deployment, chat),
        ),
      );
    })
    .post('/', async (c) => {
      requireGateway(deployment);
      if (Buffer.byteLength(await c.req.text()) > MAX_CREATE_BYTES)
        throw new Refusal(413, 'Request body too large.');
      const body = await readBody(c, NewChat);
      const organization = deployment.organizations.find(({ id }) => id === body.organization_id);
      if (!organization) throw new Refusal(403, 'You are not a member of the specified organization.');
      if (!mayChat(deployment))
        throw new Refusal(403, 'Forbidden.', {
          detail:
            "You don't have permission to view this content. If you believe this is a mistake, please contact your administrator or try signing in with different credentials.",
        });
      const workspace = body.workspace_id ? workspaceOf(body.workspace_id) : undefined;
      if (workspace && workspace.latest.version.template.organization !== organization)
        throw new Refusal(400, 'Workspace does not belong to the specified organization.');
      const model = chooseModel(deployment, organization, body.model_config_id);
      requireBudget(deployment);
      const chat = new Chat(deployment, deployment.me, organization, workspace);
      chat.labels = body.labels ?? {};
      chat.model = model;
      chat.effort = body.reasoning_effort ?? undefined;
      chat.planMode = body.plan_mode === 'plan';
      chat.systemPrompt = body.system_prompt ?? '';
      chat.send(textOf(body));
      return c.json(chatJson(deployment, chat), 201);
    })
    .get('/by-workspace', (c) => {
      const ids = c.req.query('workspace_ids')?.split(',').filter(Boolean) ?? [];
      if (!z.array(Id).max(25).safeParse(ids).success)
        throw new Refusal(400, 'workspace_ids takes at most 25 UUIDs.');
      // The chat updated last wins, even if it is a sub-agent or someone else's.
      return c.json(
        Object.fromEntries(
          readableChats()
            .sort((a, b) => (a.updatedAt < b.updatedAt ? -1 : 1))
            .flatMap(({ id, workspace, archived }) =>
              workspace && !archived && ids.includes(workspace.id) ? [[workspace.id, id]] : [],
            ),
        ),
      );
    })
    .get('/files/:id', (c) => {
      const id = pathId(c);
      const file = found(
        readableChats()
          .flatMap(({ files }) => files)
          .find((file) => file.id === id),
      );
      return c.body(file.text, 200, { 'content-type': 'text/markdown' });
    })
    .get('/:id', (c) => c.json(fetchedChatJson(deployment, chatOf(c))))
    .patch('/:id', async (c) => {
      const chat = chatOf(c);
      requireGateway(deployment);
      const { workspace_id, pin_order, plan_mode, archived, ...fields } = await readBody(c, ChatChange);
      if (archived !== undefined) checkArchiving(deployment, chat, archived);
      Object.assign(chat, fields, {
        pinOrder: pin_order ?? chat.pinOrder,
        planMode: plan_mode === undefined ? chat.planMode : plan_mode === 'plan',
        workspace: workspace_id ? workspaceOf(workspace_id) : chat.workspace,
      });
      chat.touch();
      if (fields.title) deployment.publish('title_change', chat);
      if (archived !== undefined) chat.setArchived(archived);
      return c.body(null, 204);
    })
    .get('/:id/cost', (c) =>
      deployment.has('chatCost') ? c.json(costJson(deployment, chatOf(c))) : c.notFound(),
    )
    .get('/:id/diff', (c) => c.json(diffJson(chatOf(c))));
}
