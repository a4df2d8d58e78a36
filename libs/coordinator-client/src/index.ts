export { Auth0Tokens } from './auth0.js';
export { CoordinatorClient, type PageQuery, type SessionFilter } from './client.js';
export { CoordinatorConnection, type ConnectionOptions, type CoordinatorRequest } from './connection.js';
export { type Credentials, fixedToken } from './credentials.js';
export { Failover } from './failover.js';
export { cannotKeepOwnersApart } from './owners.js';
export { replyStatusOf } from './reply-error.js';
export { CLIENT_SETTINGS, COORDINATOR_SETTINGS, connectionOptions } from './settings.js';
