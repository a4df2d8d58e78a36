const STABLE = '/api/v2';
const EXPERIMENTAL = '/api/experimental';

/** The version that each generation reports, and the prefixes under which its agent routes answer. */
export const GENERATIONS = {
  chats: { version: 'v2.38.0', chats: [STABLE], tasks: [] },
  'chats-experimental': { version: 'v2.36.0', chats: [EXPERIMENTAL], tasks: [] },
  tasks: { version: 'v2.31.0', chats: [], tasks: [STABLE, EXPERIMENTAL] },
  'tasks-experimental': { version: 'v2.28.0', chats: [], tasks: [EXPERIMENTAL] },
  'tasks-2.27': { version: 'v2.27.1', chats: [], tasks: [EXPERIMENTAL] },
  both: { version: 'v2.37.0', chats: [STABLE, EXPERIMENTAL], tasks: [STABLE, EXPERIMENTAL] },
} satisfies Record<string, { version: string; chats: string[]; tasks: string[] }>;

export type Generation = keyof typeof GENERATIONS;
