import type { Status } from '@quarterdeck/assistant-wire';
import type { Access } from '@quarterdeck/boards';
import { createContext, use } from 'react';

export const CurrentStatus = createContext<Status | undefined>(undefined);

export const useIsAdmin = (): boolean => use(CurrentStatus)?.user.scopes.includes('admin') ?? false;

export const accessOf = ({ servers, user }: Status): Access => ({
  can(server, tool, argument) {
    const { tools = [], tool_arguments } = servers.find(({ name }) => name === server) ?? {};
    return tools.includes(tool) && (!argument || (tool_arguments?.[tool]?.includes(argument) ?? false));
  },
  toolNames: servers.flatMap(({ tools, tool_titles = {} }) => [...tools, ...Object.keys(tool_titles)]),
  owner: user.owner,
});
