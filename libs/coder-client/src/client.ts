import type { HttpRequest } from '@quarterdeck/http';
import * as z from 'zod';
import { Chats } from './chats.js';
import { hasStatus, unlessStatus } from './errors.js';
import { count, listOf, required, text } from './fields.js';
import { Outputs } from './outputs.js';
import { Tasks } from './tasks.js';
import { Templates } from './templates.js';
import { type CoderOptions, route, Transport } from './transport.js';
import { Workspaces } from './workspaces.js';

const User = z.object({
  id: required,
  username: required,
  organization_ids: listOf(z.string()),
  status: text,
});
export type User = z.output<typeof User>;

const Quota = z.object({ credits_consumed: count, budget: count });

/** The agent APIs that a deployment offers. */
export interface AgentApis {
  chats?: Chats;
  tasks?: Tasks;
}

const PREFIXES = ['/api/v2', '/api/experimental'];

/**
 * Coder's REST API, from 2.27 on.
 *
 * @example
 * const coder = new CoderClient({ url: 'https://coder.example.com', token });
 * const { chats } = await coder.probe();
 */
export class CoderClient {
  readonly workspaces: Workspaces;
  readonly templates: Templates;
  readonly outputs: Outputs;
  private readonly transport: Transport;

  constructor(options: CoderOptions) {
    this.transport = new Transport(options);
    this.workspaces = new Workspaces(this.transport);
    this.templates = new Templates(this.transport);
    this.outputs = new Outputs(this.transport);
  }

  /** Known after the first answer. */
  get version(): string | undefined {
    return this.transport.version;
  }

  me(signal?: AbortSignal): Promise<User> {
    return this.transport.parse(User, { action: 'sign in', path: '/api/v2/users/me', signal });
  }

  /** The caller's credits in an organization. Undefined without the licence for quotas. */
  async quota(
    organizationId: string,
    signal?: AbortSignal,
  ): Promise<{ used: number; budget: number } | undefined> {
    const path = route`/api/v2/organizations/${organizationId}/members/me/workspace-quota`;
    const reading = this.transport.parse(Quota, { action: 'read the quota', path, signal });
    const { credits_consumed: used = 0, budget = -1 } = (await unlessStatus(reading, 403, 404)) ?? {};
    return budget < 0 ? undefined : { used, budget };
  }

  /** Tries the routes. A flag can switch either API off, so the version does not tell. */
  async probe(signal?: AbortSignal): Promise<AgentApis> {
    const [chats, tasks] = await Promise.all([
      this.findRoute('chats', { limit: 1 }, signal),
      // Tasks are unpaged; a rare status keeps the answer small.
      this.findRoute('tasks', { q: 'owner:me status:unknown' }, signal),
    ]);
    return {
      chats: chats === undefined ? undefined : new Chats(this.transport, chats),
      tasks: tasks === undefined ? undefined : new Tasks(this.transport, tasks),
    };
  }

  close(): Promise<void> {
    return this.transport.close();
  }

  private async findRoute(
    name: string,
    query: HttpRequest['query'],
    signal?: AbortSignal,
  ): Promise<string | undefined> {
    for (const path of PREFIXES.map((prefix) => `${prefix}/${name}`)) {
      try {
        await this.transport.send({ action: `look for ${name}`, path, query, signal });
        return path;
      } catch (error) {
        // Only a route that exists can dislike the query. One behind an experiment that is off answers 403.
        if (hasStatus(error, 400)) return path;
        if (!hasStatus(error, 403, 404)) throw error;
      }
    }
    return undefined;
  }
}
