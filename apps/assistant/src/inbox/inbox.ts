import type { Inbox, InboxItem, InboxSource, ServerStatus } from '@quarterdeck/assistant-wire';
import type { Principal } from '@quarterdeck/auth';
import { type ErrorBody, waitAtMost } from '@quarterdeck/base';
import { ATTENTION_URI, byUrgency } from '@quarterdeck/mcp-core';
import { noAnswerFrom, type Reading, SHARED_MS, type SharedReads } from '../reads/shared-reads.js';
import { KNOWN_SERVERS } from '../servers/known-servers.js';
import type { Servers } from '../servers/servers.js';
import type { ToolServer } from '../servers/tool-server.js';
import { type Attention, readAttention } from './attention.js';

/** A slow server holds up the others' items for no longer than this. */
const WAIT_MS = 1500;
/** A server that has been silent for this long is said not to answer, unless it is always that slow. */
const SILENCE_MS = 4000;

/** One server's part of the inbox. */
export interface ServerInbox {
  source: InboxSource;
  items: InboxItem[];
  /** Why items may be missing from those. */
  problems?: Attention['problems'];
  refreshInMs: number;
}

interface Asker {
  principal: Principal;
  isFresh?: boolean;
}

const problemOf = ({ message, hint }: Pick<ErrorBody, 'message' | 'hint'>): InboxSource['problem'] => ({
  message,
  hint,
});

/** Undefined for a server that has nothing to do with the inbox. */
function stateOf(server: ToolServer, reading: Reading): Pick<InboxSource, 'state' | 'problem'> | undefined {
  const { answer, lastGood, runningMs } = reading;
  if (!answer && runningMs >= SILENCE_MS && !reading.isOnPace)
    return { state: 'unavailable', problem: problemOf(noAnswerFrom(server, runningMs)) };
  const { error, data } = (answer ?? reading.earlier)?.reply.envelope ?? {};
  if (!error) {
    const problem = (data as Attention | undefined)?.problems?.[0];
    return problem
      ? { state: 'partial', problem: problemOf(problem) }
      : { state: lastGood ? 'ok' : 'connecting' };
  }
  if (error.code === 'not_configured') return undefined;
  if (error.code !== 'not_found' && error.code !== 'invalid_input')
    return { state: 'unavailable', problem: problemOf(error) };
  if (!KNOWN_SERVERS.includes(server.name)) return undefined;
  const message = `${server.name} does not offer ${ATTENTION_URI}, so its items are missing.`;
  return { state: 'partial', problem: { message, hint: 'Upgrade it, or add its list tool to MCP_TOOLS.' } };
}

/** Gathers what needs a person from all servers. */
export class InboxReader {
  constructor(
    private readonly servers: Servers,
    private readonly reads: SharedReads,
  ) {}

  /** `perKind` keeps thousands of one kind from pushing all others past the limit. */
  async read(asker: Asker, limit: number, perKind = Infinity): Promise<Inbox> {
    const parts = await this.byServer(asker);
    const items = parts.flatMap((part) => part.items).sort(byUrgency);
    const seen = new Map<string, number>();
    const fits = ({ kind }: InboxItem): boolean =>
      seen.set(kind, (seen.get(kind) ?? 0) + 1).get(kind)! <= perKind;
    return {
      items: items.filter(fits).slice(0, limit),
      total_count: items.length,
      sources: parts.map(({ source }) => source),
      // By then every server's reading has expired, so that they are all renewed together.
      refresh_in_ms: parts.length > 0 ? Math.max(...parts.map((part) => part.refreshInMs)) : SHARED_MS,
    };
  }

  /** Of the servers that the person may use. */
  async byServer(asker: Asker): Promise<ServerInbox[]> {
    const configured = this.servers
      .statuses(asker.principal)
      .filter(({ state }) => state !== 'not_configured' && state !== 'admins_only');
    const parts = await Promise.all(configured.map((status) => this.partOf(status, asker)));
    return parts.filter((part) => part !== undefined);
  }

  private async partOf({ name, problem }: ServerStatus, asker: Asker): Promise<ServerInbox | undefined> {
    const server = this.servers.get(name);
    if (!server) {
      const state = problem ? 'unavailable' : 'connecting';
      const source: InboxSource = { server: name, state, problem, count: 0, read_at: null };
      return { source, items: [], refreshInMs: SHARED_MS / 4 };
    }
    const reading = this.reads.get(server, ATTENTION_URI, asker, (options) => readAttention(server, options));
    await waitAtMost(reading.finished, Math.max(0, WAIT_MS - reading.runningMs));
    const state = stateOf(server, reading);
    if (!state) return undefined;
    const { reply, at } = reading.lastGood ?? {};
    const { items: listed = [], problems } = (reply?.envelope.data ?? {}) as Partial<Attention>;
    return {
      source: { server: name, ...state, count: listed.length, read_at: at?.toISOString() ?? null },
      items: listed.map((item) => ({ ...item, server: name })),
      problems,
      refreshInMs: reading.refreshInMs,
    };
  }
}
