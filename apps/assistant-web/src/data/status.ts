import type { ServerStatus, Status } from '@quarterdeck/assistant-wire';
import { createContext, use } from 'react';

export const CurrentStatus = createContext<Status | undefined>(undefined);

/** The servers that the person has a scope for. */
const useServers = (): ServerStatus[] => use(CurrentStatus)?.servers ?? [];

export const useToolNames = (): string[] =>
  useServers().flatMap(({ tools, tool_titles = {} }) => [...tools, ...Object.keys(tool_titles)]);

export const useIsAdmin = (): boolean => use(CurrentStatus)?.user.scopes.includes('admin') ?? false;

/** Whether the person may call a tool, and that tool takes an argument. */
export type Can = (tool: string, argument?: string) => boolean;

export function useCan(server: string): Can {
  const { tools = [], tool_arguments } = useServers().find(({ name }) => name === server) ?? {};
  return (tool, argument) =>
    tools.includes(tool) && (!argument || (tool_arguments?.[tool]?.includes(argument) ?? false));
}
