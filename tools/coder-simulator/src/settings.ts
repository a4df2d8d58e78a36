import { GENERATIONS, hasBehaviour, type Generation } from './generations.js';
import type { Chat } from './model/chat.js';
import { DEFAULT_MODELS, type Model } from './model/models.js';
import type { TurnScript } from './model/turn.js';

export interface Settings {
  generation: Generation;
  /** From a start request to a ready agent. With `Infinity`, builds move only on `settle()`. */
  buildMs: number;
  /** The length of a turn. With `Infinity`, turns end only on `settle()`. */
  answerMs: number;
  latencyMs: number;
  /** Requests a minute for each path. */
  rateLimit: number;
  /** Root chats that run at once; the others wait. */
  chatCapacity: number;
  /** Credits, one for each running workspace. Without it the deployment has no quota licence. */
  quota?: number;
  /** Of the token's user. `agents-access` is a member who has been given that role. */
  role: 'owner' | 'member' | 'agents-access' | 'service-account';
  tasksEnabled: boolean;
  aiGateway: boolean;
  models: Model[];
  /** Given when the user's budget is spent. */
  usageLimit?: { resetsAt: string };
  /** The external auth providers that the user has linked. */
  linkedAccounts: string[];
  /** On 2.34, leaves an interrupted chat `waiting` with its queue untouched until `settle()`. */
  holdQueue: boolean;
  answer: (prompt: string) => string;
  /** Called once in each turn of a chat, when its tools work. */
  onTurn?: (chat: Chat, prompt: string) => TurnScript | undefined | void;
}

export function withDefaults(options: Partial<Settings>): Settings {
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const settings: Settings = {
    generation: 'chats',
    buildMs: 50,
    answerMs: 50,
    latencyMs: 0,
    rateLimit: 512,
    chatCapacity: Infinity,
    role: 'owner',
    tasksEnabled: true,
    aiGateway: true,
    models: structuredClone(DEFAULT_MODELS),
    linkedAccounts: [],
    holdQueue: false,
    answer: (prompt) => `Done: ${prompt}`,
    ...Object.fromEntries(given),
  };
  const { generation } = settings;
  if (!Object.hasOwn(GENERATIONS, generation))
    throw new Error(
      `Unknown generation "${generation}". Choose from: ${Object.keys(GENERATIONS).join(', ')}.`,
    );
  if (!settings.tasksEnabled && !hasBehaviour(generation, 'optionalTasks'))
    throw new Error(`The generation "${generation}" cannot switch Tasks off.`);
  return settings;
}
