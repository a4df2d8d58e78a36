import type { ClaimedRun, Usage } from '@quarterdeck/coordinator-protocol';
import type { Dialect } from '../presets/preset.js';
import { type Tokens, type Update, UsageUpdate } from './wire/shapes.js';

/** Counts what one turn has used, from what the agent reports. */
export class UsageMeter {
  private tokens: Required<Omit<Usage, 'cost_usd'>> | undefined;
  /** Whether a prompt has not been answered. */
  isPrompting = false;
  /** Agents report the cost of the whole conversation so far. */
  private costBefore: number;
  private costNow: number | undefined;
  /** The size of the newest request to the model, and the sum for this prompt's earlier ones. */
  private context = { newest: 0, counted: 0, earlier: 0 };

  constructor(private readonly run: Pick<ClaimedRun, 'usage_before' | 'executor_session_id' | 'limits'>) {
    this.costBefore = (run.executor_session_id && run.usage_before?.cost_usd) || 0;
  }

  /** @param isOfTurn False for an update that came before the first prompt. */
  addUpdate(update: Update, isOfTurn: boolean): void {
    const { used, cost } = UsageUpdate.parse(update);
    const amount = cost?.currency.toUpperCase() === 'USD' ? cost.amount : undefined;
    if (isOfTurn) this.costNow = amount ?? this.costNow;
    else this.costBefore = amount ?? this.costBefore;
    this.context.newest = used ?? this.context.newest;
    if (!isOfTurn) this.context.counted = this.context.newest;
  }

  /** After a tool's result the whole context goes to the model again. */
  addToolResult(): void {
    const { newest, counted, earlier } = this.context;
    if (newest !== counted) this.context = { newest, counted: newest, earlier: earlier + newest };
  }

  addResponse(reported: Tokens | undefined, dialect: Dialect): void {
    this.isPrompting = false;
    if (reported?.inputTokens === undefined && reported?.outputTokens === undefined) return;
    const {
      inputTokens = 0,
      outputTokens = 0,
      cachedReadTokens,
      cachedWriteTokens = 0,
      thoughtTokens = 0,
    } = reported;
    const input =
      inputTokens + (dialect.usage?.inputIncludesCache ? 0 : (cachedReadTokens ?? 0) + cachedWriteTokens);
    // Some agents count thoughts as output, and some apart. Only the total tells which.
    const output =
      outputTokens + (reported.totalTokens === input + outputTokens + thoughtTokens ? thoughtTokens : 0);
    const cachedBefore = this.tokens?.cached_input_tokens ?? null;
    this.tokens = {
      input_tokens: (this.tokens?.input_tokens ?? 0) + input,
      output_tokens: (this.tokens?.output_tokens ?? 0) + output,
      cached_input_tokens:
        cachedReadTokens === undefined ? cachedBefore : (cachedBefore ?? 0) + cachedReadTokens,
    };
    this.context = { newest: 0, counted: 0, earlier: 0 };
  }

  private get cost(): number | null {
    if (this.costNow === undefined) return null;
    // No work is free once earlier work had a price: this total was counted anew, or not at all.
    if (this.costNow === this.costBefore && this.costBefore > 0 && this.tokens?.output_tokens) return null;
    // A total that has fallen was counted anew by this process.
    const cost = this.costNow < this.costBefore ? this.costNow : this.costNow - this.costBefore;
    return Number(cost.toFixed(9));
  }

  /** Tokens are reported only when a prompt ends well. Until then, the sizes of its requests stand in for them. */
  private get estimate(): number {
    const { newest, counted, earlier } = this.context;
    return this.isPrompting || this.run.limits?.max_tokens ? earlier + (newest === counted ? 0 : newest) : 0;
  }

  get usage(): Usage | undefined {
    const { tokens, cost, estimate } = this;
    if (!tokens && cost === null && estimate === 0) return undefined;
    return {
      input_tokens: (tokens?.input_tokens ?? 0) + estimate,
      output_tokens: tokens?.output_tokens ?? 0,
      cached_input_tokens: tokens?.cached_input_tokens ?? null,
      cost_usd: cost,
    };
  }

  /** The limits that the agent cannot be held to: by its preset beforehand, else as the finished turn has shown. */
  warnings(name: string, { usage: traits }: Dialect, isOver: boolean): string[] {
    const { max_cost_usd, max_tokens } = this.run.limits ?? {};
    const who = `The agent "${name}"`;
    const warnings: string[] = [];
    if (max_cost_usd && (traits?.cost === 'never' || (isOver && this.cost === null)))
      warnings.push(
        `${who} reports no usable cost in dollars, so it cannot be held to max_cost_usd. Use max_tokens.`,
      );
    else if (max_cost_usd && traits?.cost === 'after_turn')
      warnings.push(`${who} reports its cost only when a turn ends, so one turn can overrun max_cost_usd.`);
    if (max_tokens && traits?.tokens === 'last_request')
      warnings.push(
        `${who} reports the tokens of a turn's last request only, so it cannot be held to max_tokens. Use max_cost_usd.`,
      );
    else if (max_tokens && isOver && !this.tokens && this.estimate === 0)
      warnings.push(`${who} reports no tokens, so it cannot be held to max_tokens.`);
    return warnings;
  }
}
