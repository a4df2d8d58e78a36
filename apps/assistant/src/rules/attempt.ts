import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import type { InboxItem } from '@quarterdeck/assistant-wire';
import { OPERATOR, type Principal } from '@quarterdeck/auth';
import { AppError, Deadline, isAppError, isRecord, type Settings } from '@quarterdeck/base';
import type { Reply } from '@quarterdeck/mcp-core';
import type { OfferedTool } from '../chat/offered-tools.js';
import type { Servers } from '../servers/servers.js';
import { takesArgument } from '../servers/takes-argument.js';
import type { CallOptions } from '../servers/tool-server.js';
import type { Firings } from './firings.js';
import { fill, type Values, valuesOf } from './placeholders.js';
import type { Result } from './result.js';
import type { Rule, ToolCall, Webhook } from './rule.js';
import type { FiringRow } from './schema.js';
import { deliver } from './webhook.js';

/** No retry of a connection begins later than this. The firing has further attempts of its own. */
const CONNECT_MS = 5000;
/** The fields by which replies name what a call made or changed. */
const SUBJECT_FIELD = /^(id|next_id|session_id|name|agent_name)$/;

/** Whoever may write the file is the operator. */
export const rulePrincipal = (name: string): Principal => ({ name, scopes: ['admin'], owner: OPERATOR });

function subjectsIn(value: unknown, field = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((each) => subjectsIn(each, field));
  if (isRecord(value)) return Object.entries(value).flatMap(([key, each]) => subjectsIn(each, key));
  return SUBJECT_FIELD.test(field) && (typeof value === 'string' || typeof value === 'number')
    ? [String(value)]
    : [];
}

const maxLengthIn = (tool: Tool) => (argument: string) =>
  (tool.inputSchema.properties?.[argument] as { maxLength?: number } | undefined)?.maxLength;

/** One attempt to do what a rule says about one item. */
export class Attempt {
  private readonly item: InboxItem;

  constructor(
    private readonly dependencies: { servers: Servers; firings: Firings; settings: Settings },
    private readonly rule: Rule,
    private readonly firing: FiringRow,
    private readonly signal: AbortSignal,
  ) {
    this.item = JSON.parse(firing.item) as InboxItem;
  }

  /** Rejects only if it is aborted, or if its progress cannot be stored. */
  async run(): Promise<Result> {
    const { call, webhook } = this.rule;
    try {
      return await (call ? this.callTool(call) : this.sendWebhook(webhook!));
    } catch (error) {
      if (this.signal.aborted || !isAppError(error)) throw error;
      const status = error.retryable ? 'retrying' : this.firing.sent_to ? 'unknown' : 'failed';
      return { status, message: `${error.message} ${error.hint}` };
    }
  }

  private async sendWebhook(webhook: Webhook): Promise<Result> {
    const { id, request, created_at: timestamp } = this.firing;
    const body =
      request ??
      JSON.stringify({
        type: `attention.${this.item.kind}`,
        timestamp,
        data: { rule: this.rule.name, item: this.item, read: await this.read() },
      });
    await this.markSent(body);
    return deliver(webhook, { id, body }, this.dependencies.settings, this.signal);
  }

  private async callTool(call: ToolCall): Promise<Result> {
    const { firing, item } = this;
    const { server, tool } = await this.find(call);
    const canRepeat = takesArgument(tool, 'idempotency_key');
    if (firing.request && !canRepeat)
      return { status: 'unknown', message: 'The service stopped during the call, so it may have been made.' };
    if (!firing.request) {
      const cause = await this.dependencies.firings.causeOf(firing);
      if (!cause) return { status: 'failed', message: 'Its cause went away before the call could be made.' };
      if (cause.gone_at) return { status: 'retrying', message: 'Its cause may be going away.' };
    }
    const request = firing.request ?? JSON.stringify(await this.argumentsFor(call, tool));
    const ownSubject = server.name === item.server ? [item.subject] : [];
    await this.markSent(request, { server: server.name, subjects: ownSubject });
    const { envelope } = await server.call(
      tool.name,
      JSON.parse(request) as Record<string, unknown>,
      this.options(),
    );
    const { data, error } = envelope;
    const outcome = {
      message: error ? `${error.message} ${error.hint}` : envelope.message,
      touched: { server: server.name, subjects: [...new Set(subjectsIn(data))] },
      sessionId: typeof data?.session_id === 'string' ? data.session_id : undefined,
    };
    if (envelope.success) return { ...outcome, status: envelope.status === 'warning' ? 'warning' : 'done' };
    // With `data`, a part of the work was done.
    if (error?.retryable && !data) return { ...outcome, status: 'retrying', hadNoEffect: !canRepeat };
    if (error?.code !== 'unavailable' && error?.code !== 'timeout') return { ...outcome, status: 'failed' };
    return { ...outcome, status: canRepeat ? 'retrying' : 'unknown' };
  }

  /** Adds what makes a call quick, safe to repeat and easy to trace, where the tool takes it. */
  private async argumentsFor(call: ToolCall, tool: Tool): Promise<Record<string, unknown>> {
    const defaults = {
      ...(takesArgument(tool, 'parameters') && { mode: 'async_poll' }),
      idempotency_key: this.firing.id,
      ...(!tool.annotations?.readOnlyHint && { reference: `rule:${this.rule.name}` }),
    };
    const values = { ...valuesOf(this.item), ...(await this.read()) };
    return {
      ...Object.fromEntries(Object.entries(defaults).filter(([name]) => takesArgument(tool, name))),
      ...fill(call.arguments, values, maxLengthIn(tool)),
    };
  }

  /** The text of each of the rule's readings, by its name. */
  private async read(): Promise<Values> {
    const texts: Values = {};
    for (const [name, call] of Object.entries(this.rule.read)) {
      const { server, tool } = await this.find(call);
      const args = fill(call.arguments, valuesOf(this.item), maxLengthIn(tool));
      const reply: Reply = await server.call(tool.name, args, { ...this.options(), onlyReads: true });
      const { error, data } = reply.envelope;
      // The result of a failed session is an error too, and is just what a rule would pass on.
      if (error && !data) throw new AppError(error.code, `Reading ${name} failed: ${error.message}`, error);
      texts[name] = reply.text;
    }
    return texts;
  }

  private async find({ server: serverName, tool: name }: ToolCall): Promise<OfferedTool> {
    const { servers } = this.dependencies;
    const options = this.options();
    for (const server of await servers.usable(options.principal, options)) {
      const tool = server.toolsFor(options.principal).find((each) => each.name === name);
      if (tool && (serverName ?? server.name) === server.name) return { server, tool };
    }
    const isAnyDown = servers
      .statuses(options.principal)
      .some(({ state }) => /connecting|unavailable/.test(state));
    throw new AppError(
      isAnyDown ? 'unavailable' : 'not_configured',
      `No server that answers offers ${name}.`,
      {
        hint: 'Check that its server is set up and running, and is not read-only.',
      },
    );
  }

  private async markSent(request: string, touched?: Result['touched']): Promise<void> {
    if (!(await this.dependencies.firings.markSent(this.firing, request, touched)))
      throw new Error('Another service has taken this firing over.');
  }

  private options(): CallOptions {
    const principal = rulePrincipal(`rule:${this.rule.name}`);
    return { principal, requestId: this.firing.id, signal: this.signal, deadline: Deadline.in(CONNECT_MS) };
  }
}
