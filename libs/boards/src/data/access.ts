import { createContext, use } from 'react';

/** What the person may do. A board offers nothing else. */
export interface Access {
  /** Whether they may call a tool, and that tool takes an argument. */
  can: (server: string, tool: string, argument?: string) => boolean;
  /** The tools that a server's sentences may name. */
  toolNames: string[];
  /** No tool can be called at all, so a board shows the reply that it was given, and reads nothing. */
  isCutOff?: boolean;
  /** Whose data is their own, where that is known. */
  owner?: string;
}

export const CurrentAccess = createContext<Access>({ can: () => false, toolNames: [] });

export const useToolNames = (): string[] => use(CurrentAccess).toolNames;

export type Can = (tool: string, argument?: string) => boolean;

export function useCan(server: string): Can {
  const { can } = use(CurrentAccess);
  return (tool, argument) => can(server, tool, argument);
}
