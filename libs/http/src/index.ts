export { Breaker, type Verdict } from './client/breaker.js';
export { HttpClient, type HttpRequest, type HttpResponse, requestedWaitMs } from './client/http-client.js';
export { isLoopback, type Network, NETWORK_SETTINGS, networkFrom } from './client/network.js';
export type { Socket } from './client/socket.js';
export { TransportError } from './client/transport-error.js';
export { decodeMessage, MAX_REQUEST_BYTES, readJsonBody, tooLarge } from './server/body.js';
export { ALLOWED_HOSTS_SETTING, bearerToken, checkHostAndOrigin, type HostRules } from './server/guards.js';
export { errorResponse, httpStatusOf } from './server/status.js';
