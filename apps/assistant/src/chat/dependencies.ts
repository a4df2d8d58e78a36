import type { ServiceContext } from '@quarterdeck/base';
import type { Tracer } from '@quarterdeck/tracing';
import type { AssistantDatabase } from '../database.js';
import type { Metrics } from '../metrics.js';
import type { Gemini } from '../model/gemini.js';
import type { Servers } from '../servers/servers.js';
import type { Threads } from '../threads/threads.js';
import type { Approvals } from './approvals.js';

export interface ChatDependencies extends ServiceContext {
  timeZone: string;
  approvals: Approvals;
  gemini: Gemini;
  servers: Servers;
  database: AssistantDatabase;
  threads: Threads;
  metrics: Metrics;
  tracer: Tracer;
}
