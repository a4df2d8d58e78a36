import type { OAuth } from '@quarterdeck/auth';
import type { Chat } from '../chat/chat.js';
import type { ChatDependencies } from '../chat/dependencies.js';
import type { AssistantDatabase } from '../database.js';
import type { InboxReader } from '../inbox/inbox.js';
import type { SharedReads } from '../reads/shared-reads.js';
import type { Rules } from '../rules/rules.js';
import type { PageClient } from '../sign-in/settings.js';
import type { RequestGuard } from './request-guard.js';

/** What the routes and the WebSocket work with. */
export interface Dependencies extends ChatDependencies {
  database: AssistantDatabase;
  guard: RequestGuard;
  chat: Chat;
  reads: SharedReads;
  inbox: InboxReader;
  rules: Rules;
  oauth: OAuth | undefined;
  pageClient: PageClient | undefined;
}
