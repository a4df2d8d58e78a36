export { Auth0Tokens, type Auth0Options } from './auth0.js';
export {
  CoordinatorClient,
  type CoordinatorClientOptions,
  type PageQuery,
  type SessionFilter,
} from './client.js';
export { Connection, type ConnectionOptions, type CoordinatorRequest } from './connection.js';
export { type Credentials, fixedToken } from './credentials.js';
export { Refusal } from './refusal.js';
export {
  COORDINATOR_SETTINGS,
  connectionOptions,
  coordinatorFrom,
  coordinatorUrl,
  tenantUrl,
} from './settings.js';
export * from './wire/blueprint.js';
export * from './wire/demands.js';
export * from './wire/event.js';
export * from './wire/ids.js';
export { JsonObject } from './wire/json.js';
export * from './wire/report.js';
export * from './wire/run.js';
export * from './wire/runner.js';
export * from './wire/session.js';
