import type { ServerStatus } from '@quarterdeck/assistant-wire';

/** Whether the server has a tool, and that tool an argument. It may be read-only, or not be todo-mcp. */
export type Can = (tool: string, argument?: string) => boolean;

export const abilitiesOf =
  ({ tools, tool_arguments }: ServerStatus): Can =>
  (tool, argument) =>
    tools.includes(tool) && (!argument || (tool_arguments?.[tool]?.includes(argument) ?? false));

/** No schema says whether a date may be in words. A server that reads recurrences reads such dates too. */
export const readsWords = (can: Can, tool: string): boolean => can(tool, 'recurrence');
