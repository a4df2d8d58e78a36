import * as z from 'zod';

const PERIOD_MS = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

const Limit = z
  .string()
  .regex(/^[1-9]\d{0,3}\s*\/\s*(minute|hour|day)$/, 'must be like 3/hour; also per minute or day')
  .default('10/hour')
  .transform((text) => {
    const [count, unit] = text.split('/').map((part) => part.trim());
    return { text, count: Number(count), periodMs: PERIOD_MS[unit as keyof typeof PERIOD_MS] };
  });

const ToolCall = z.strictObject({
  /** Needed only for a server that is not Quarterdeck's. */
  server: z.string().optional(),
  tool: z.string(),
  arguments: z.record(z.string(), z.unknown()).default({}),
});
export type ToolCall = z.output<typeof ToolCall>;

function isWebAddress(text: string): boolean {
  const url = URL.parse(text);
  return /^https?:$/.test(url?.protocol ?? '') && !url?.username && !url?.password && !text.includes('{{');
}

const Webhook = z.strictObject({
  url: z.string().refine(isWebAddress, 'must be an http or https address, with no password and no {{…}}'),
  secret_env: z
    .string()
    .regex(/^[A-Z_][A-Z\d_]{0,63}$/, 'must be the name of a variable, such as PAGER_SECRET'),
});
export type Webhook = z.output<typeof Webhook>;

export const Rule = z
  .strictObject({
    name: z.string().regex(/^[\w-]{1,60}$/, 'must be up to 60 letters, digits, - and _'),
    when: z.strictObject({
      kind: z.preprocess((kind) => (typeof kind === 'string' ? [kind] : kind), z.array(z.string()).min(1)),
      /** A glob. */
      subject: z.string().max(200).optional(),
      /** Needed only for a server that is not Quarterdeck's. */
      server: z.string().optional(),
    }),
    read: z.record(z.string().regex(/^[a-z][a-z_\d]{0,39}$/), ToolCall).default({}),
    call: ToolCall.optional(),
    webhook: Webhook.optional(),
    limit: Limit,
  })
  .refine(({ call, webhook }) => !call !== !webhook, 'needs either call or webhook');
export type Rule = z.output<typeof Rule>;

export const RulesDocument = z.strictObject({ rules: z.array(Rule).max(100).default([]) });

/** A webhook's path may be a secret, so only its host is ever shown. */
export const actionOf = ({ call, webhook }: Rule): string =>
  call?.tool ?? `webhook to ${new URL(webhook!.url).host}`;
