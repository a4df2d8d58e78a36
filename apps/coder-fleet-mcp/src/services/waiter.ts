import { AppError, countOf, isAppError, linkedController, withRetries } from '@quarterdeck/base';
import type { Call } from '@quarterdeck/mcp-core';
import { MAX_WATCHED } from '../agent.js';
import { isWorking } from '../repositories/activity.js';
import { type AgentRepository, agentsAmong, type Lookup } from '../repositories/agent-repository.js';
import type { AgentRecord, Conversation } from '../repositories/conversation.js';
import { ChatWatch } from './chat-watch.js';
import type { Goal } from './completion.js';
import { namesMatching } from './directory.js';
import { isWorkspaceDown } from './status.js';
import { TurnReader } from './turn-reader.js';
import { EndingCheck, fleetReader, isOver, type WatchedAgent, withCapacity } from './watched-agents.js';

interface Condition {
  names: string[];
  /** Adds the agents that match when the wait begins. */
  pattern?: string;
  goal: Goal;
  /** How many must be other than `pending`: all unless given. */
  mode?: 'any' | 'all';
}

interface WaitResult {
  /** False when time ran out. */
  done: boolean;
  agents: WatchedAgent[];
}

type WaitCall = Pick<Call, 'signal' | 'deadline' | 'progress'>;

/** Coder's list takes a request for each of these, so a larger fleet is read less often. */
const AGENTS_PER_REQUEST = 200;
const [FIRST_PAUSE_MS, LONGEST_PAUSE_MS] = [100, 2000];
/** While events cover the wait, the fleet is read only in case one is lost. */
const [FIRST_REST_MS, LONGEST_REST_MS] = [15_000, 45_000];

/** Watches many agents through the fleet's list, which Coder's events tell it when to read. */
export class Waiter {
  constructor(private readonly agents: Pick<AgentRepository, 'lookUpAll' | 'find' | 'watch'>) {}

  /** For agents just created: a failure to watch them must not hide that they exist. */
  async untilWorking(names: string[], call: WaitCall): Promise<WatchedAgent[]> {
    try {
      return names.length > 0 ? (await this.until({ names, goal: 'working' }, call)).agents : [];
    } catch (error) {
      if (!isAppError(error) || call.signal.aborted) throw error;
      return names.map((name) => ({ name, waitState: 'pending', status: 'pending', reason: error.message }));
    }
  }

  async until(condition: Condition, call: WaitCall): Promise<WaitResult> {
    if (!condition.pattern) checkCount(condition.names);
    // The socket and the logs that are read ahead end with the wait.
    const { controller, release } = linkedController(call.signal);
    try {
      return await this.follow(condition, { ...call, signal: controller.signal });
    } finally {
      controller.abort();
      release();
    }
  }

  private async follow(
    { names, pattern, goal, mode = 'all' }: Condition,
    call: WaitCall,
  ): Promise<WaitResult> {
    const { signal, deadline } = call;
    const isMet = (agents: WatchedAgent[]): boolean =>
      mode === 'any' ? agents.some(isOver) : agents.every(isOver);
    const watch = new ChatWatch(this.agents, signal);
    const turns = new TurnReader(call, () => watch.isUnbroken);
    const endings = new EndingCheck(turns, signal);
    let before: WatchedAgent[] = [];
    if (goal === 'finished' && !deadline.hasPassed) {
      await watch.start((chat) => {
        turns.forget(chat.id);
        const watched = before.find(({ record }) => record?.conversation.id === chat.id)?.record;
        if (watched && !isWorking(chat) && mode === 'all')
          turns.readAhead(watched.conversation, chat.updated_at);
      });
    }

    watch.reset();
    let fleet = await (pattern ? this.agents.lookUpAll(signal) : this.read(names, signal));
    const all = [...names, ...(pattern ? namesMatching(pattern, agentsAmong(fleet)) : [])];
    const wanted = [...new Map(all.map((name) => [name.toLowerCase(), name])).values()];
    checkCount(wanted);
    const watchedIn = fleetReader(wanted, goal);

    for (let pause = FIRST_PAUSE_MS, rest = FIRST_REST_MS; ;) {
      const isLast = deadline.hasPassed;
      const seen = watchedIn(fleet);
      let agents = seen.map((agent, index) => {
        // A restart passes through `stopped`, and a row can slip between two pages of a list.
        const { waitState } = agent;
        const mayPass =
          (waitState === 'stuck' || waitState === 'gone') && before[index]?.waitState !== waitState;
        return mayPass && !isLast ? { ...agent, waitState: 'pending' as const } : endings.recall(agent);
      });
      before = seen;
      if (goal === 'finished' && (isLast || isMet(agents)))
        agents = await Promise.all(agents.map((agent) => endings.check(agent)));
      const done = isMet(agents);
      if (done || isLast) return { done, agents: await withCapacity(agents, signal) };

      const pending = agents.filter((agent) => !isOver(agent));
      for (const { record } of agents.filter(isOver))
        if (record && goal === 'finished') turns.readAhead(record.conversation);
      call.progress({ message: `Waiting for ${countOf(pending.length, 'agent')} of ${agents.length}` });

      const covered = pending.flatMap(({ record }) => endsWithEvent(record) ?? []);
      const canRest = watch.isUp && covered.length >= (mode === 'all' ? 1 : pending.length);
      const ms = canRest ? rest : pause * Math.max(1, Math.ceil(fleet.length / AGENTS_PER_REQUEST));
      const hasEnded = (conversation: Conversation): boolean => watch.hasEnded(conversation);
      const isDue = (): boolean => covered.length > 0 && covered[mode === 'all' ? 'every' : 'some'](hasEnded);
      await watch.pause(Math.min(ms, deadline.leftMs), isDue);
      if (canRest) rest = Math.min(rest * 2, LONGEST_REST_MS);
      pause = canRest ? FIRST_PAUSE_MS : Math.min(pause * 1.5, LONGEST_PAUSE_MS);

      watch.reset();
      fleet = await withRetries(() => this.read(wanted, signal), {
        initialDelayMs: LONGEST_PAUSE_MS,
        deadline,
        signal,
        retryError: (error) => isAppError(error) && error.retryable,
      });
    }
  }

  /** One agent is read by itself, which spares Coder the list. */
  private async read(names: string[], signal: AbortSignal): Promise<Lookup[]> {
    return names.length === 1 ? [await this.agents.find(names[0]!, signal)] : this.agents.lookUpAll(signal);
  }
}

/** Tasks and builds send no events, so only a working chat in a usable workspace counts. */
function endsWithEvent(record: AgentRecord | undefined): Conversation | undefined {
  const { workingChats = [], activity } = record?.conversation ?? {};
  const isCovered = record && workingChats.length > 0 && !activity?.needsPerson && !isWorkspaceDown(record);
  return isCovered ? record.conversation : undefined;
}

function checkCount({ length }: string[]): void {
  if (length > 0 && length <= MAX_WATCHED) return;
  throw new AppError('invalid_input', `A wait takes 1 to ${MAX_WATCHED} agents, not ${length}.`, {
    hint: 'Give agent_names, or a name_pattern that matches no more than that.',
  });
}
