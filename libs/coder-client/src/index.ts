export type { Model } from './chat-access.js';
export type {
  Chat,
  ChatCost,
  ChatDiff,
  ChatEvent,
  ChatMessage,
  GitMessage,
  SingleChat,
  WorkingTree,
} from './chat-shapes.js';
export { type Chats, newestFirst, type TurnOptions } from './chats.js';
export { CoderClient } from './client.js';
export type { Task, Tasks } from './tasks.js';
export type { Parameter, Preset, Template, Templates } from './templates.js';
export type { CoderOptions } from './transport.js';
export type { Build, NewBuild, Workspace, WorkspaceDaemon, Workspaces } from './workspaces.js';
export type { OutputLine, Outputs } from './outputs.js';
