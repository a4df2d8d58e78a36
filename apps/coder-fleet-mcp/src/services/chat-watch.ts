import { sleep, waitAtMost, withinTime } from '@quarterdeck/base';
import type { ChatEvent, SingleChat } from '@quarterdeck/coder-client';
import { isWorking } from '../repositories/activity.js';
import type { AgentRepository } from '../repositories/agent-repository.js';
import type { Conversation } from '../repositories/conversation.js';

/** How long the first reading waits for the socket. One that opens later costs one more reading. */
const OPENING_MS = 500;
const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [1000, 60_000];

/** Follows Coder's events for one wait. They decide only when to read the fleet, never what is true. */
export class ChatWatch {
  isUp = false;
  /** Whether the socket has been up since before the first reading. */
  isUnbroken = false;
  /** The latest word on each chat since the fleet was last read. */
  private readonly heard = new Map<string, SingleChat>();
  private mayHaveMissed = false;
  private onChange = (): void => {};

  /** The signal ends the watch. */
  constructor(
    private readonly agents: Pick<AgentRepository, 'watch'>,
    private readonly signal: AbortSignal,
  ) {}

  async start(onChat: (chat: SingleChat) => void): Promise<void> {
    const hear = ({ kind, chat }: ChatEvent): void => {
      // Other events may carry a status that was read before the latest change.
      if (!/^(status_change|action_required|created|deleted)$/.test(kind ?? '')) return;
      const latest = kind === 'deleted' ? { ...chat, archived: true } : chat;
      this.heard.set(chat.id, latest);
      onChat(latest);
      this.onChange();
    };
    await waitAtMost(new Promise<void>((tried) => void this.keepOpen(hear, tried)), OPENING_MS);
    this.isUnbroken = this.isUp;
  }

  /** Call it just before reading the fleet, which outdates all that was heard. */
  reset(): void {
    this.heard.clear();
    this.mayHaveMissed = false;
  }

  /** Whether the chat and all its sub-agents have been heard to end. */
  hasEnded({ id, workingChats = [] }: Conversation): boolean {
    return (
      workingChats.every((member) => this.heard.has(member)) &&
      ![...this.heard.values()].some(
        (chat) => (chat.id === id || chat.parent_chat_id === id) && isWorking(chat),
      )
    );
  }

  /** Ends early when events make `isDue` true, or the socket opens or closes. */
  async pause(ms: number, isDue: () => boolean): Promise<void> {
    const woken = new Promise<void>((wake) => {
      this.onChange = () => void ((this.mayHaveMissed || isDue()) && wake());
      this.onChange();
    });
    await withinTime({ ms, signal: this.signal }, () => woken);
  }

  private async keepOpen(hear: (event: ChatEvent) => void, tried: () => void): Promise<void> {
    const { signal } = this;
    for (let retryMs = FIRST_RETRY_MS; !signal.aborted; retryMs = Math.min(retryMs * 2, LONGEST_RETRY_MS)) {
      // Whatever keeps the socket shut, the readings meet it too, and report it.
      const socket = await this.agents.watch(hear, signal).catch(() => undefined);
      if (socket) this.setUp(true);
      tried();
      if (socket) await socket.closed.then(() => this.setUp(false));
      await sleep(retryMs, signal).catch(() => {});
    }
  }

  /** Coder replays nothing, so either change calls for a reading. */
  private setUp(isUp: boolean): void {
    this.isUp = isUp;
    this.isUnbroken &&= isUp;
    this.mayHaveMissed = true;
    this.onChange();
  }
}
