import * as z from 'zod';
import { unlessStatus } from './errors.js';
import { count, flag, listOf, maybe, required, text, time } from './fields.js';
import { route, type Transport } from './transport.js';

const Model = z.object({
  id: required,
  model: required,
  display_name: text,
  enabled: flag,
  is_default: flag,
  reasoning_efforts: listOf(z.string()),
});
export type Model = z.output<typeof Model>;

const Spend = z.object({
  current_spend_micros: count,
  effective_budget: maybe(z.object({ spend_limit_micros: z.number() })),
  period_end: time,
});

/** What creating a chat takes. Listing chats succeeds for everyone, so it proves none of this. */
export class ChatAccess {
  constructor(
    private readonly transport: Transport,
    private readonly chatsPath: string,
  ) {}

  /** Undefined where Coder does not answer the question. */
  async mayCreate(organizationId: string, signal?: AbortSignal): Promise<boolean | undefined> {
    // In 2.32 the role belongs to the site, and does not count in a check about an organization.
    const organization_id = this.transport.isBefore(33) ? undefined : organizationId;
    const object = { resource_type: 'chat', owner_id: 'me', organization_id };
    const asking = this.transport.parse(z.object({ chat: flag }), {
      action: 'check the permission to chat',
      method: 'POST',
      idempotent: true,
      path: '/api/v2/authcheck',
      json: { checks: { chat: { object, action: 'create' } } },
      signal,
    });
    return (await unlessStatus(asking, 400, 403, 404))?.chat;
  }

  /** Undefined unless Coder says that the caller's budget is spent. Up to 2.36 it refuses the chat instead. */
  async spentBudget(signal?: AbortSignal): Promise<{ resetsAt: string | undefined } | undefined> {
    if (this.transport.isBefore(37)) return undefined;
    const request = { action: 'read the AI budget', path: '/api/v2/users/me/ai/spend', signal };
    const spend = await unlessStatus(this.transport.parse(Spend, request), 400, 403, 404);
    const limit = spend?.effective_budget?.spend_limit_micros ?? Infinity;
    return (spend?.current_spend_micros ?? 0) >= limit ? { resetsAt: spend?.period_end } : undefined;
  }

  /** The enabled ones that the caller may use. Undefined where Coder does not tell. */
  async models(organizationId: string, signal?: AbortSignal): Promise<Model[] | undefined> {
    const request = { action: 'list models', signal };
    // Models belong to an organization from 2.37, which is also when Chats left the experimental prefix.
    const reading = this.chatsPath.includes('/experimental/')
      ? this.transport.parse(listOf(Model), { ...request, path: `${this.chatsPath}/model-configs` })
      : this.transport
          .parse(z.object({ models: listOf(Model) }), {
            ...request,
            path: route`/api/v2/organizations/${organizationId}/chats/models`,
          })
          .then(({ models }) => models);
    return (await unlessStatus(reading, 400, 403, 404))?.filter(({ enabled }) => enabled !== false);
  }
}
