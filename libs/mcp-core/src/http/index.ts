// An entry of its own, so that a server on stdio never loads hono or prom-client.
export { authenticationFor, bearerToken, foreignRequestProblem, hostGuard } from './guards.js';
export type { Authenticate, HostRules } from './guards.js';
export { listen, readBody } from './listen.js';
export { createRegistry, metricsResponse } from './metrics.js';
export { startHttpServer } from './server.js';
