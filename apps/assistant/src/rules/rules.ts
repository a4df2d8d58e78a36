import type { RulesStatus } from '@quarterdeck/assistant-wire';
import { OPERATOR } from '@quarterdeck/auth';
import {
  type AppError,
  type Loop,
  repeat,
  type ServiceContext,
  toAppError,
  unlessAborted,
  waitAtMost,
} from '@quarterdeck/base';
import type { AssistantDatabase } from '../database.js';
import type { InboxReader } from '../inbox/inbox.js';
import type { Servers } from '../servers/servers.js';
import { Attempt, rulePrincipal } from './attempt.js';
import { Firings } from './firings.js';
import type { Sighting } from './plan.js';
import type { Result } from './result.js';
import { actionOf, type Rule } from './rule.js';
import { type LoadedRules, RulesFile } from './rules-file.js';
import type { FiringRow } from './schema.js';

const ROUND_MS = 1000;
const RENEW_MS = 5000;
/** @limit Firings that one service works on at once. The others wait. */
const MAX_AT_ONCE = 10;
/** How long a firing is left to a service that still has its rule. */
const ORPHAN_MS = 60_000;
/** How long a shutdown waits for the attempts under way, whose outcome would otherwise be unknown. */
const CLOSING_MS = 2000;

interface RulesDependencies extends ServiceContext {
  servers: Servers;
  inbox: InboxReader;
  database: AssistantDatabase;
}

/** Watches the inbox, and does what the rules file says about it. */
export class Rules {
  private readonly file: RulesFile;
  private readonly firings: Firings;
  private readonly attempts = new Map<string, Promise<void>>();
  private readonly stopping = new AbortController();
  private loop: Loop | undefined;
  private announced: LoadedRules | undefined;
  private waiting = new Map<string, number>();
  /** Why the last round failed. */
  private failure: AppError | undefined;

  constructor(private readonly dependencies: RulesDependencies) {
    this.file = new RulesFile(dependencies);
    this.firings = new Firings(dependencies.database);
  }

  start(): void {
    const onFailure = (error: unknown): void => {
      this.failure = toAppError(error);
      this.dependencies.logger.warn('rules failed', { error });
    };
    this.loop = repeat({ everyMs: ROUND_MS, onFailure }, async (signal) => {
      await unlessAborted(this.round(), signal);
      this.failure = undefined;
    });
  }

  async status(limit: number): Promise<RulesStatus> {
    const { rules, problem = this.failure } = await this.file.load(this.stopping.signal);
    return {
      file: this.file.path,
      problem: problem && { message: problem.message, hint: problem.hint },
      rules: rules.map((rule) => ({
        name: rule.name,
        kinds: rule.when.kind,
        subject: rule.when.subject,
        action: actionOf(rule),
        limit: rule.limit.text,
        waiting: this.waiting.get(rule.name) ?? 0,
      })),
      ...(await this.firings.list(limit)),
    };
  }

  async close(): Promise<void> {
    await this.loop?.stop();
    await waitAtMost(Promise.all(this.attempts.values()), CLOSING_MS);
    this.stopping.abort();
  }

  private async round(): Promise<void> {
    const { rules, problem } = await this.loadRules();
    // Without a file that ever had rules, neither the servers nor the database are touched.
    if (problem || !this.announced) return;
    if (rules.length > 0) this.waiting = (await this.firings.record(rules, await this.look())).waiting;
    for (const due of await this.firings.due()) {
      if (this.attempts.size >= MAX_AT_ONCE || this.stopping.signal.aborted) break;
      const rule = rules.find((each) => each.name === due.rule && actionOf(each) === due.action);
      const isOrphan = Date.now() - Date.parse(due.due_at!) > ORPHAN_MS;
      const firing = !this.attempts.has(due.id) && (rule ?? isOrphan) && (await this.firings.take(due));
      if (firing)
        this.attempts.set(
          firing.id,
          this.attempt(firing, rule).finally(() => this.attempts.delete(firing.id)),
        );
    }
  }

  private async loadRules(): Promise<LoadedRules> {
    const { logger } = this.dependencies;
    const loaded = await this.file.load(this.stopping.signal);
    const { rules, problem } = loaded;
    const isNews =
      loaded !== this.announced && (!problem || problem.message !== this.announced?.problem?.message);
    if (!isNews || !(problem ?? this.announced ?? rules[0])) return loaded;
    this.announced = loaded;
    if (problem) logger.error('rules not in force', { reason: problem.message, hint: problem.hint });
    else logger.info('rules in force', { rules: rules.map(({ name }) => name) });
    return loaded;
  }

  /** Other people's todos and sessions are theirs, so rules see only the operator's and what all share. */
  private async look(): Promise<Sighting[]> {
    const parts = await this.dependencies.inbox.byServer({ principal: rulePrincipal('rule:*') });
    return parts
      .filter(({ source }) => source.read_at !== null && source.state !== 'unavailable')
      .map(({ source, items, problems = [] }) => ({
        server: source.server,
        items: items.filter(({ owner = OPERATOR }) => owner === OPERATOR),
        at: Date.parse(source.read_at!),
        isCompleteFor: (host) => problems.every((problem) => problem.host && problem.host !== host),
      }));
  }

  /** Never rejects. If it ends without a stored outcome, its lease runs out and it is taken up again. */
  private async attempt(firing: FiringRow, rule: Rule | undefined): Promise<void> {
    const { logger, redactor } = this.dependencies;
    const { signal } = this.stopping;
    const facts = { request_id: firing.id, rule: firing.rule, action: firing.action };
    const onFailure = (error: unknown): void => logger.debug('lease not renewed', { ...facts, error });
    const lease = repeat({ everyMs: RENEW_MS, waitFirst: true, onFailure }, () => this.firings.renew(firing));
    try {
      const result: Result = rule
        ? await new Attempt({ ...this.dependencies, firings: this.firings }, rule, firing, signal).run()
        : {
            status: firing.sent_to ? 'unknown' : 'failed',
            message: 'The file no longer has this rule and action.',
          };
      void lease.stop();
      const message = redactor.mask(result.message, { byShape: true, maxLength: 1000 });
      const stored = await this.firings.finish(firing, { ...result, message });
      logger.notice('rule fired', { ...facts, status: stored?.status, attempt: firing.attempts });
    } catch (error) {
      if (!signal.aborted) logger.error('rule not finished', { ...facts, error });
    } finally {
      void lease.stop();
    }
  }
}
