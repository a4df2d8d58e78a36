// An entry of its own, so that a server on stdio never loads hono or prom-client.
export { authenticationFor, bearerToken, foreignRequestProblem, hostGuard, tokenGuard } from './guards.js';
export type { Authenticate, HostRules, Refuse } from './guards.js';
export { listen, type Listener, readBody } from './listen.js';
export { createRegistry, metricsResponse } from './metrics.js';
export { type HttpOptions, type HttpServer, startHttpServer } from './server.js';
