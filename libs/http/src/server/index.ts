// An entry of its own, so that a server on stdio never loads hono or prom-client.
export { disconnectSignal, EventStream, MAX_UNREAD_BYTES } from './event-stream.js';
export { listen } from './listen.js';
export { createRegistry, metricsResponse } from './metrics.js';
