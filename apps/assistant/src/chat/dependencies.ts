import type { ServiceContext } from '@quarterdeck/base';
import type { Tracer } from '@quarterdeck/tracing';
import type { Metrics } from '../metrics.js';
import type { Gemini } from '../model/gemini.js';
import type { Servers } from '../servers/servers.js';
import type { FollowUps } from '../threads/follow-ups.js';
import type { Threads } from '../threads/threads.js';
import type { Turns } from '../threads/turns.js';
import type { SavedAccess } from './saved-access.js';

export interface ChatDependencies extends ServiceContext {
  timeZone: string;
  access: SavedAccess;
  gemini: Gemini;
  servers: Servers;
  threads: Threads;
  turns: Turns;
  followUps: FollowUps;
  metrics: Metrics;
  tracer: Tracer;
}
