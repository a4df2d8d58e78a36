export {
  type Chat,
  type ChatCost,
  type ChatDiff,
  type ChatMessage,
  type Chats,
  newestFirst,
} from './chats.js';
export { CoderClient } from './client.js';
export type { Task, Tasks } from './tasks.js';
export type { Parameter, Preset, Template, Templates } from './templates.js';
export type { CoderOptions } from './transport.js';
export { type Build, type WorkspaceDaemon, type Workspace, type Workspaces } from './workspaces.js';
export type { OutputLine, Outputs } from './outputs.js';
