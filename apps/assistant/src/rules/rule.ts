import * as z from 'zod';

const PERIOD_MS = { minute: 60_000, hour: 3_600_000, day: 86_400_000 };

/** @limit Rules in the file. With more, none is in force. */
const MAX_RULES = 100;

const Limit = z
  .string()
  .regex(/^[1-9]\d{0,3}\s*\/\s*(minute|hour|day)$/, 'must be like 3/hour; also per minute or day')
  .default('10/hour')
  .describe('Firings per `minute`, `hour` or `day`. Items beyond it wait their turn.')
  .transform((text) => {
    const [count, unit] = text.split('/').map((part) => part.trim());
    return { text, count: Number(count), periodMs: PERIOD_MS[unit as keyof typeof PERIOD_MS] };
  });

const Server = z
  .string()
  .optional()
  .describe("Only for a server that is not Quarterdeck's. `doctor` cannot check its names.");

const ToolCall = z.strictObject({
  server: Server,
  tool: z.string(),
  arguments: z
    .record(z.string(), z.unknown())
    .default({})
    .describe('They may hold placeholders, such as `{{subject}}`.'),
});
export type ToolCall = z.output<typeof ToolCall>;

function isWebAddress(text: string): boolean {
  const url = URL.parse(text);
  return /^https?:$/.test(url?.protocol ?? '') && !url?.username && !url?.password && !text.includes('{{');
}

const Webhook = z.strictObject({
  url: z
    .string()
    .refine(isWebAddress, 'must be an http or https address, with no password and no {{…}}')
    .describe('No redirect is followed. Only its host is ever shown, as it may hold a key.'),
  secret_env: z
    .string()
    .regex(/^[A-Z_][A-Z\d_]{0,63}$/, 'must be the name of a variable, such as PAGER_SECRET')
    .describe('The variable that holds the signing secret: `whsec_` and at least 24 bytes in base64.'),
});
export type Webhook = z.output<typeof Webhook>;

export const Rule = z
  .strictObject({
    name: z
      .string()
      .regex(/^[\w-]{1,60}$/, 'must be up to 60 letters, digits, - and _')
      .describe('Its record goes by this, so a renamed rule fires again for what is in the inbox.'),
    when: z.strictObject({
      kind: z
        .preprocess((kind) => (typeof kind === 'string' ? [kind] : kind), z.array(z.string()).min(1))
        .describe('Kinds of inbox item. One alone needs no list.'),
      subject: z.string().max(200).optional().describe('A glob, such as `web*`.'),
      server: Server,
    }),
    read: z
      .record(z.string().regex(/^[a-z][a-z_\d]{0,39}$/), ToolCall)
      .default({})
      .describe("Reading tools to call first. Each one's text becomes a placeholder of its key."),
    call: ToolCall.optional().describe(
      'A tool to call, which may be `send_todo_to_agent`. Unless its arguments say otherwise, a session gets `mode: "async_poll"` and `reference: "rule:NAME"`.',
    ),
    webhook: Webhook.optional().describe('A message to send. A rule has either this or `call`.'),
    limit: Limit,
  })
  .refine(({ call, webhook }) => !call !== !webhook, 'needs either call or webhook');
export type Rule = z.output<typeof Rule>;

export const RulesDocument = z.strictObject({ rules: z.array(Rule).max(MAX_RULES).default([]) });

/** A webhook's path may be a secret, so only its host is ever shown. */
export const actionOf = ({ call, webhook }: Rule): string =>
  call?.tool ?? `webhook to ${new URL(webhook!.url).host}`;
