const STABLE = '/api/v2';
const EXPERIMENTAL = '/api/experimental';

export interface Offers {
  version: string;
  chats: string[];
  tasks: string[];
}

/** The release that each generation stands for, and the prefixes under which its agent routes answer. */
export const GENERATIONS = {
  chats: { version: 'v2.38.0', chats: [STABLE], tasks: [] },
  both: { version: 'v2.37.0', chats: [STABLE, EXPERIMENTAL], tasks: [STABLE, EXPERIMENTAL] },
  'chats-experimental': { version: 'v2.36.0', chats: [EXPERIMENTAL], tasks: [STABLE, EXPERIMENTAL] },
  esr: { version: 'v2.34.8', chats: [EXPERIMENTAL], tasks: [STABLE, EXPERIMENTAL] },
  tasks: { version: 'v2.31.0', chats: [], tasks: [STABLE, EXPERIMENTAL] },
  'tasks-experimental': { version: 'v2.28.0', chats: [], tasks: [EXPERIMENTAL] },
  'tasks-2.27': { version: 'v2.27.1', chats: [], tasks: [EXPERIMENTAL] },
} satisfies Record<string, Offers>;

export type Generation = keyof typeof GENERATIONS;

/** The first minor release of Coder 2 with each behaviour. */
const SINCE = {
  tasksApartFromWorkspaces: 28,
  taskPausing: 31,
  busyTaskConflict: 32,
  quotaErrorCode: 34,
  optionalTasks: 34,
  /** `interrupting`, refusals by state, and an `updated_at` that moves at each model request. */
  chatStateMachine: 35,
  chatCost: 36,
  chatSummary: 36,
  efforts: 36,
  aiGateway: 36,
  followUpBuilds: 36,
  /** Cost counts requests, and a spent budget fails the turn instead of the request. */
  gatewayAccounting: 37,
  capacityQueue: 37,
  chatsForMembers: 37,
  organizationModels: 37,
  agentsAllowed: 37,
  machineLookup: 37,
  emptyGitScans: 37,
};

export type Behaviour = keyof typeof SINCE;

export const hasBehaviour = (generation: Generation, behaviour: Behaviour): boolean =>
  Number(GENERATIONS[generation].version.split('.')[1]) >= SINCE[behaviour];
