import type { ToolReply } from './reply.js';

/** The call of a tool for which an MCP client shows a board. */
export interface OpeningCall {
  /** As the model sent them, so a number may be a string. */
  args: Record<string, unknown>;
  reply: ToolReply<unknown>;
}

/** The server takes null and "" for an argument that was left out. */
export function filtersOf(call: OpeningCall | undefined): Record<string, unknown> {
  const { offset: _offset, limit: _limit, ...filters } = call?.args ?? {};
  return Object.fromEntries(Object.entries(filters).filter(([, value]) => value !== null && value !== ''));
}

/** The part of the list that the call asked for. */
export const rangeOf = (call: OpeningCall | undefined): { offset: number; limit?: number } => ({
  offset: Number(call?.args.offset) || 0,
  limit: Number(call?.args.limit) || undefined,
});

/** Such as "tags: home, work · limit: 5". It is empty for a call without arguments. */
export function describeArguments(call: OpeningCall | undefined): string {
  const { offset, limit } = rangeOf(call);
  return Object.entries({ ...filtersOf(call), ...(offset > 0 && { offset }), ...(limit && { limit }) })
    .map(([name, value]) => `${name.replaceAll('_', ' ')}: ${[value].flat().map(String).join(', ')}`)
    .join(' · ');
}
