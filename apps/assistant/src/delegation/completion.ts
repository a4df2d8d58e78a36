import { randomUUID } from 'node:crypto';
import { OPERATOR, type Principal, TOKEN_HOLDER } from '@quarterdeck/auth';
import { Deadline, type Logger, type Loop, repeat, unlessAborted } from '@quarterdeck/base';
import { UNSAMPLED } from '@quarterdeck/tracing';
import type { AssistantDatabase } from '../database.js';
import { ORCHESTRATOR } from '../servers/known-servers.js';
import type { Servers } from '../servers/servers.js';
import { takesArgument } from '../servers/takes-argument.js';
import type { CallOptions } from '../servers/tool-server.js';
import { dataOf, referenceTo, type SessionRow, sessionsOfTodos, todoIdOf, type TodoRow } from './records.js';
import type { DelegationTables } from './schema.js';

const ROUND_MS = 2000;
/** A merge may be stored a little after a later one. */
const OVERLAP_MS = 60_000;
const CALLER = 'assistant:todos';

const optionsFor = (principal: Principal, signal: AbortSignal): CallOptions => ({
  principal,
  signal,
  requestId: randomUUID(),
  traceparent: UNSAMPLED,
  deadline: Deadline.in(0),
});

/** Completes a todo once the work for it is merged, wherever that was done and also while the service was down. */
export class TodoCompletion {
  /** The newest merge that has been dealt with, by the coordinator's clock. */
  private newestMerge = OVERLAP_MS;
  private loop: Loop | undefined;

  constructor(
    private readonly dependencies: { servers: Servers; database: AssistantDatabase; logger: Logger },
  ) {}

  start(): void {
    const onFailure = (error: unknown): void =>
      this.dependencies.logger.warn('completing todos failed', { error });
    this.loop = repeat({ everyMs: ROUND_MS, onFailure }, (signal) =>
      unlessAborted(this.completeMerged(signal), signal),
    );
  }

  async close(): Promise<void> {
    await this.loop?.stop();
  }

  private async completeMerged(signal: AbortSignal): Promise<void> {
    const { servers } = this.dependencies;
    const options = optionsFor({ ...TOKEN_HOLDER, name: CALLER }, signal);
    const orchestrator = servers.get(ORCHESTRATOR);
    await orchestrator?.discover(options);
    const list = orchestrator?.toolFor('list_agent_sessions', options.principal);
    if (!orchestrator || !list || !takesArgument(list, 'merged_since')) return;
    const filter = {
      reference: referenceTo('*'),
      merged_since: new Date(this.newestMerge - OVERLAP_MS).toISOString(),
    };
    let newest = this.newestMerge;
    for (let offset: number | undefined = 0; offset !== undefined;) {
      const page = await sessionsOfTodos(orchestrator, { ...filter, offset }, options);
      for (const session of page.sessions) {
        await this.completeOnce(session, signal);
        newest = Math.max(newest, Date.parse(session.worktree?.merged_at ?? '') || 0);
      }
      offset = page.next_offset;
    }
    this.newestMerge = newest;
  }

  /** The record comes last: completing a todo twice does nothing, and never completing it would be a loss. */
  private async completeOnce(session: SessionRow, signal: AbortSignal): Promise<void> {
    const { servers, logger } = this.dependencies;
    const { session_id, owner = OPERATOR } = session;
    const id = todoIdOf(session);
    if (!id) return;
    const database = await this.dependencies.database.open<DelegationTables>();
    const known = database.db.selectFrom('merged_sessions').selectAll().where('session_id', '=', session_id);
    if (await known.executeTakeFirst()) return;
    // With these rights, a session reaches only its owner's todos, whatever its reference says.
    const options = optionsFor({ name: CALLER, owner, scopes: ['todo:write'] }, signal);
    const { todos } = await dataOf<{ todos: TodoRow[] }>(
      servers.todo.call('list_todos', { ids: [id] }, options),
    );
    // A session that is older than the todo was for a todo of another list.
    if (
      todos.some(({ created_at }) => Date.parse(created_at) <= Date.parse(session.created_at) + OVERLAP_MS)
    ) {
      await dataOf(servers.todo.call('update_todo', { id, status: 'completed' }, options));
      logger.info('todo completed', { todo_id: id, session_id });
    }
    await database.write((trx) =>
      trx
        .insertInto('merged_sessions')
        .values({ session_id })
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    );
  }
}
