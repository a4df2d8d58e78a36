import type { Tool } from '@modelcontextprotocol/sdk/types.js';

/** A server may be older than the assistant, or another's, so an argument is sent only if its tool lists it. */
export const takesArgument = ({ inputSchema }: Tool, argument: string): boolean =>
  Object.hasOwn(inputSchema.properties ?? {}, argument);
