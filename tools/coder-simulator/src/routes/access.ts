import { Hono } from 'hono';
import * as z from 'zod';
import { mayChat } from '../model/access.js';
import type { Deployment } from '../model/deployment.js';
import { Refusal } from '../refusal.js';
import { readBody } from './input.js';

const Check = z.object({
  object: z.object({
    resource_type: z.string(),
    owner_id: z.string().optional(),
    organization_id: z.string().optional(),
    any_org: z.boolean().optional(),
  }),
  action: z.string(),
});
const Checks = z.object({ checks: z.record(z.string(), Check) });

export function requireGateway(deployment: Deployment): void {
  if (deployment.settings.aiGateway || !deployment.has('aiGateway')) return;
  throw new Refusal(
    503,
    'AI Gateway must be enabled for Coder Agents functionality. Please contact your deployment administrator.',
    { detail: 'Set CODER_AI_GATEWAY_ENABLED=true (or ai-gateway-enabled in deployment YAML) to enable.' },
  );
}

export function requireBudget(deployment: Deployment): void {
  const { usageLimit } = deployment.settings;
  if (!usageLimit || deployment.has('gatewayAccounting')) return;
  throw new Refusal(409, 'Chat usage limit exceeded.', {
    spent_micros: 10_250_000,
    limit_micros: 10_000_000,
    resets_at: usageLimit.resetsAt,
  });
}

export function accessRoutes(deployment: Deployment): Hono {
  const { me, organizations, settings } = deployment;
  const allows = ({ object }: z.infer<typeof Check>): boolean => {
    if (settings.role === 'owner') return true;
    // A member's rights cover only their own objects, inside an organization.
    const isOwn = object.owner_id === 'me' || object.owner_id === me.id;
    const isInside = object.any_org === true || organizations.some(({ id }) => id === object.organization_id);
    return isOwn && isInside && (object.resource_type !== 'chat' || mayChat(deployment));
  };

  return new Hono().post('/authcheck', async (c) => {
    const { checks } = await readBody(c, Checks);
    return c.json(Object.fromEntries(Object.entries(checks).map(([key, check]) => [key, allows(check)])));
  });
}
