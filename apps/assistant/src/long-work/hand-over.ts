import { randomUUID } from 'node:crypto';
import type { LongWork, ToolCall } from '@quarterdeck/assistant-wire';
import type { Reply } from '@quarterdeck/mcp-core';
import type { SavedTurn } from '../chat/saved-turn.js';
import type { TurnChange } from '../threads/turns.js';
import { awaitedBy, keyOf, sightingsIn } from './kinds.js';
import type { FollowUp } from './reporter.js';

/**
 * Each is a call that stays open at its server. No one call starts more.
 * @limit Pieces of work that one call may leave to report into its thread. With more, none is followed.
 */
const MAX_FOLLOWED = 50;

/** Overrules the tools' own advice to call again. */
export const HANDED_OVER_NOTE =
  'The system follows this work and posts its outcome in this thread. Do not wait for it: tell the person so, and end your turn.';

/** The long work that one turn leaves to the reporter. */
export class HandOver {
  /** The keys of the work that has outlasted a wait. */
  private readonly waitedFor = new Set<string>();

  constructor(private readonly turn: SavedTurn) {}

  /** What a reply leaves under way, and the change that has it followed. Work whose end the turn sees needs no report. */
  note(
    call: Pick<ToolCall, 'server' | 'tool_name'>,
    { envelope }: Reply,
  ): { follows: LongWork[]; followUps: TurnChange['followUps'] } {
    const { id: turnId, user, requestId } = this.turn;
    const sightings = sightingsIn(call.tool_name, envelope);
    const underWay = sightings.filter(({ isOver }) => !isOver).map(({ kind, id }) => ({ kind, id }));
    const follows = underWay.length > MAX_FOLLOWED ? [] : underWay;
    const followUps: TurnChange['followUps'] = new Map();
    for (const work of sightings.filter(({ isOver }) => isOver)) followUps.set(keyOf(work), undefined);
    for (const work of follows) {
      const followUp: FollowUp = { ...work, server: call.server, user, turnId, requestId, since: Date.now() };
      followUps.set(keyOf(work), { id: randomUUID(), saved: JSON.stringify(followUp) });
    }
    // A wait that runs out is a warning. After any other reply, as after an answer to the agent, one more is in order.
    if (envelope.status !== 'warning') this.waitedFor.clear();
    else for (const work of follows) this.waitedFor.add(keyOf(work));
    return { follows, followUps };
  }

  /** Whether a call would only wait once more for work that has outlasted a wait. */
  isNeedless({ tool_name, arguments: args }: Pick<ToolCall, 'tool_name' | 'arguments'>): boolean {
    const awaited = awaitedBy(tool_name, args);
    return awaited.length > 0 && awaited.every((work) => this.waitedFor.has(keyOf(work)));
  }
}
