import { AppError, Deadline } from '@quarterdeck/base';
import type { ChatEvent, Workspace, Workspaces } from '@quarterdeck/coder-client';
import { hasStatus, isValidName } from '@quarterdeck/coder-client/rules';
import type { Socket } from '@quarterdeck/http';
import type {
  Access,
  AgentRecord,
  Conversation,
  ConversationSource,
  CreationWait,
  NewAgent,
} from './conversation.js';

/**
 * How long a probe's answer is trusted. An upgrade or a flag can change it under a running server.
 * @limit How long the server trusts its finding of whether Coder serves Chats or Tasks, unless a route disappears.
 */
const PROBE_LIFETIME_MS = 5 * 60_000;

type Sources = [preferred: ConversationSource, ...others: ConversationSource[]];

export interface Lookup {
  workspace?: Workspace;
  /** Absent when the workspace is no agent. */
  conversation?: Conversation;
}

/** What a new agent would be. `refusal` says why it is no chat, and without a `kind` there can be none. */
export type Offer = Access & { kind: Conversation['kind'] | undefined };

export function agentsAmong(lookups: Lookup[]): AgentRecord[] {
  return lookups.flatMap(({ workspace, conversation }) =>
    workspace && conversation ? [{ workspace, conversation }] : [],
  );
}

/** Joins the caller's workspaces with their chats or tasks. It remembers only which APIs are on offer. */
export class AgentRepository {
  private probed: { sources: Sources; expires: Deadline } | undefined;

  constructor(
    private readonly workspaces: Pick<Workspaces, 'listOwn' | 'findOwn'>,
    /** Gives the APIs on offer, the preferred one first. */
    private readonly probe: (signal: AbortSignal) => Promise<ConversationSource[]>,
  ) {}

  async list(signal: AbortSignal): Promise<AgentRecord[]> {
    return agentsAmong(await this.lookUpAll(signal));
  }

  async find(name: string, signal: AbortSignal): Promise<Lookup> {
    const workspace = await this.workspaces.findOwn(name, signal);
    if (!workspace) return {};
    return this.read(async (sources) => {
      for (const source of sources) {
        const conversation = await source.find(workspace, signal);
        if (conversation) return { workspace, conversation };
      }
      return { workspace };
    }, signal);
  }

  /** Every workspace, agent or not. */
  async lookUpAll(signal: AbortSignal): Promise<Lookup[]> {
    const [workspaces, indexes] = await Promise.all([
      this.workspaces.listOwn(signal),
      this.read((sources) => Promise.all(sources.map((source) => source.index(signal))), signal),
    ]);
    return workspaces.map((workspace) => ({
      workspace,
      conversation: indexes.map((pick) => pick(workspace)).find(Boolean),
    }));
  }

  /** Asks Coder each time, since a role or a model can be granted at any moment. */
  async offerIn(organizationId: string | undefined, signal: AbortSignal): Promise<Offer> {
    const [preferred, fallback] = await this.sources(signal);
    const access = await preferred.access(organizationId, signal);
    if (!access.refusal) return { ...access, kind: preferred.kind };
    // A task is no way around a spent budget.
    return { ...access, kind: access.refusal.code === 'forbidden' ? fallback?.kind : undefined };
  }

  /** Undefined where there are no events, or their socket does not open. */
  async watch(onEvent: (event: ChatEvent) => void, signal: AbortSignal): Promise<Socket | undefined> {
    return (await this.sources(signal))
      .find((source) => source.watch !== undefined)
      ?.watch?.(onEvent, signal);
  }

  /** Creates it in `workspace`, if one is given. */
  async create(
    agent: NewAgent & { kind: Conversation['kind'] },
    workspace: Workspace | undefined,
    wait: CreationWait,
  ): Promise<AgentRecord> {
    const source = (await this.sources(wait.signal)).find(({ kind }) => kind === agent.kind);
    if (!source) throw noAgentApi();
    try {
      return await (workspace ? source.attach(workspace, agent, wait) : source.create(agent, wait));
    } catch (error) {
      this.probed = undefined;
      throw error;
    }
  }

  async leftovers(name: string, signal: AbortSignal): Promise<Pick<Conversation, 'archive'>[]> {
    if (!isValidName(name)) return [];
    const found = await this.read(
      (sources) => Promise.all(sources.map((source) => source.leftovers(name, signal))),
      signal,
    );
    return found.flat();
  }

  /** Probes again, once, if a route has gone since the last probe. */
  private async read<T>(work: (sources: Sources) => Promise<T>, signal: AbortSignal): Promise<T> {
    const sources = await this.sources(signal);
    try {
      return await work(sources);
    } catch (error) {
      if (!hasStatus(error, 403, 404)) throw error;
      this.probed = undefined;
      return work(await this.sources(signal));
    }
  }

  private async sources(signal: AbortSignal): Promise<Sources> {
    if (this.probed && !this.probed.expires.hasPassed) return this.probed.sources;
    const [preferred, ...others] = await this.probe(signal);
    if (!preferred) throw noAgentApi();
    this.probed = { sources: [preferred, ...others], expires: Deadline.in(PROBE_LIFETIME_MS) };
    return this.probed.sources;
  }
}

export function noAgentApi(): AppError {
  return new AppError('not_configured', 'This Coder offers neither Chats nor Tasks to this user.', {
    hint: 'Check CODER_URL. Coder must be 2.27 or later, and an administrator must enable Coder Agents or Tasks for you.',
  });
}
