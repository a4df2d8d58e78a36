import type { Context } from 'hono';
import * as z from 'zod';
import { mayReadChat } from '../model/access.js';
import type { Chat } from '../model/chat.js';
import type { Deployment } from '../model/deployment.js';
import { EFFORTS } from '../model/models.js';
import { found } from '../refusal.js';
import { Id, pathId } from './input.js';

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
const PlanMode = z.enum(['plan', '']);
const Input = z.object({
  content: z
    .array(z.object({ type: z.literal('text'), text: z.string().regex(/\S/, 'Text cannot be empty') }))
    .min(1),
  model_config_id: Id.nullish(),
  reasoning_effort: z.enum(EFFORTS).nullish(),
  plan_mode: PlanMode.nullish(),
});

export const NewChat = Input.extend({
  organization_id: Id,
  workspace_id: Id.nullish(),
  labels: Labels.nullish(),
  system_prompt: z.string().nullish(),
  client_type: z.enum(['ui', 'api']).optional(),
});
export const NewMessage = Input.extend({ busy_behavior: z.enum(['queue', 'interrupt']).optional() });
export const ChatChange = z
  .object({
    title: z.string().min(1),
    labels: Labels,
    archived: z.boolean(),
    workspace_id: Id,
    pin_order: z.int().min(0),
    plan_mode: PlanMode,
  })
  .partial();

export function pathChat(c: Context, deployment: Deployment): Chat {
  const chat = found(deployment.chats.get(pathId(c)));
  return found(mayReadChat(deployment, chat) ? chat : undefined);
}
