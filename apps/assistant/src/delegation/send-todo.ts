import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import type { Principal } from '@quarterdeck/auth';
import { AppError, isAppError, type Settings } from '@quarterdeck/base';
import { changes, type Reply } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { ORCHESTRATOR } from '../servers/known-servers.js';
import { failedReply } from '../servers/replies.js';
import type { Servers } from '../servers/servers.js';
import type { CallOptions, OwnTool } from '../servers/tool-server.js';
import { SETTINGS } from '../settings.js';
import { dataOf, referenceTo, type SessionRow, sessionsOfTodos, type TodoRow } from './records.js';

const Text = z.string().trim();
const Input = z.strictObject({
  id: z.preprocess((id) => (typeof id === 'string' ? Number(id) : id), z.int().min(1)),
  project_dir: Text.optional().describe('The git repository. Leave it out for the usual one.'),
  agent_name: Text.optional(),
  check: Text.optional().describe('A shell command that must pass.'),
  note: Text.max(20_000).optional().describe('What the agent should know besides.'),
  dry_run: z.boolean().optional(),
});
type Input = z.output<typeof Input>;

export const SEND_TODO_TOOL: Tool = {
  name: 'send_todo_to_agent',
  title: 'Send a todo to an agent',
  description:
    'Starts an agent on a todo, in a git worktree of its own, and returns at once. Its work then waits in the ' +
    'inbox for review, and the todo is completed when that is merged.',
  inputSchema: { ...(z.toJSONSchema(Input) as Tool['inputSchema']), $schema: undefined },
  annotations: changes({ destructive: false, idempotent: false, openWorld: true }),
};

const AT_WORK = ['pending', 'running', 'stopping'];

/** A session that ended without a worktree may have been given a mistyped folder, which must not become the usual one. */
const hasGoodFolder = ({ status, worktree }: SessionRow): boolean =>
  worktree !== undefined || AT_WORK.includes(status);

const awaitsReview = ({ status, worktree }: SessionRow): boolean =>
  status === 'finished' && worktree?.removed === false && !worktree.merged_commit;

const alreadySent = (id: number, session = 'another request'): AppError =>
  new AppError('conflict', `An agent is already at work on todo ${id} (${session}).`, {
    hint: 'Wait for it, or stop it first.',
  });

function succeeded(message: string, data: Record<string, unknown>, status: 'ok' | 'warning' = 'ok'): Reply {
  return { envelope: { success: true, status, message, data }, text: message };
}

/** Hands a todo to an agent. Servers do not call each other, so this tool is the assistant's own. */
export class SendTodo implements OwnTool {
  readonly server = ORCHESTRATOR;
  readonly tool = SEND_TODO_TOOL;
  /** The todos that are being sent, so that a double click starts one agent. */
  private readonly sending = new Set<string>();

  constructor(
    private readonly servers: Servers,
    private readonly settings: Settings,
  ) {}

  isOffered(principal: Principal): boolean {
    const { todo } = this.servers;
    const start = this.servers.get(ORCHESTRATOR)?.toolFor('start_agent_session', principal);
    const byIds = todo.toolFor('list_todos', principal)?.inputSchema.properties?.ids;
    return Boolean(start && byIds && todo.toolFor('update_todo', principal));
  }

  async call(args: Record<string, unknown>, options: CallOptions): Promise<Reply> {
    const { data: input, error } = Input.safeParse(
      Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null)),
    );
    const refusal =
      this.servers.get(ORCHESTRATOR)!.missingScopeFor('start_agent_session', options.principal) ??
      this.servers.todo.missingScopeFor('update_todo', options.principal);
    if (refusal) return failedReply(refusal);
    if (error)
      return failedReply(
        new AppError('invalid_input', z.prettifyError(error), { hint: 'Correct the arguments.' }),
      );
    const key = `${options.principal.owner} ${input.id}`;
    if (this.sending.has(key)) return failedReply(alreadySent(input.id));
    if (!input.dry_run) this.sending.add(key);
    try {
      return await this.send(input, options);
    } catch (thrown) {
      if (!isAppError(thrown)) throw thrown;
      return failedReply(thrown);
    } finally {
      if (!input.dry_run) this.sending.delete(key);
    }
  }

  private async send(input: Input, options: CallOptions): Promise<Reply> {
    const { id, agent_name, check, note } = input;
    const orchestrator = this.servers.get(ORCHESTRATOR)!;
    const todo = await this.activeTodo(id, options);
    const ownSessions = async (reference: string): Promise<SessionRow[]> =>
      (await sessionsOfTodos(orchestrator, { reference }, options)).sessions.filter(
        ({ owner = options.principal.owner }) => owner === options.principal.owner,
      );
    const earlier = await ownSessions(referenceTo(id));
    const busy = earlier.find(({ status }) => AT_WORK.includes(status));
    if (busy) throw alreadySent(id, busy.session_id);
    const done = earlier.find(awaitsReview);
    if (done)
      throw new AppError('conflict', `The work on todo ${id} awaits review (${done.session_id}).`, {
        hint: 'Merge or resume that session, or discard it to begin again.',
      });
    const project_dir =
      input.project_dir ||
      (this.settings.get(SETTINGS.projectDir) ??
        (await ownSessions(referenceTo('*'))).find(hasGoodFolder)?.project_dir);
    if (!project_dir || !/^[/~]/.test(project_dir))
      throw new AppError(
        'invalid_input',
        "The repository's folder is needed, as a path that begins with / or ~.",
        {
          hint: 'Pass project_dir. It is remembered for the next todo, unless ASSISTANT_PROJECT_DIR names one.',
        },
      );
    const what = `todo ${id} ${JSON.stringify(todo.title)} to ${agent_name || 'an agent'}, in a new worktree of ${project_dir}`;
    if (input.dry_run) {
      const effect = `Sends ${what}.${check ? `\nRuns this check: ${check}` : ''}`;
      return succeeded(effect, { effect, todo_id: id });
    }
    const reply = await orchestrator.call(
      'start_agent_session',
      {
        prompt: [todo.title, todo.description, note].filter(Boolean).join('\n\n'),
        title: todo.title,
        reference: referenceTo(id),
        project_dir,
        agent_name: agent_name || undefined,
        check: check || undefined,
        worktree: true,
        ask: true,
        mode: 'async_poll',
      },
      options,
    );
    const { status, message, data } = reply.envelope;
    if (status === 'error') return reply;
    const { session_id } = data as { session_id: string };
    const sent = `Sent ${what}, as session ${session_id}. The todo is completed when that work is merged.`;
    return succeeded(status === 'ok' ? sent : `${sent} ${message}`, { session_id, todo_id: id }, status);
  }

  private async activeTodo(id: number, options: CallOptions): Promise<TodoRow> {
    const { todos } = await dataOf<{ todos: TodoRow[] }>(
      this.servers.todo.call('list_todos', { ids: [id], status: 'all' }, options),
    );
    const [todo] = todos;
    if (!todo)
      throw new AppError('not_found', `There is no todo ${id}.`, { hint: 'list_todos gives the ids.' });
    // The session would be the sender's, and a merge completes only its owner's todo.
    if (todo.owner !== undefined)
      throw new AppError('forbidden', `Todo ${id} is ${todo.owner}'s.`, { hint: 'Its owner can send it.' });
    if (todo.status !== 'active')
      throw new AppError('conflict', `Todo ${id} is ${todo.status}.`, {
        hint: 'Make it active again first.',
      });
    return todo;
  }
}
