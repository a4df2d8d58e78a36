export { coordinatorAuthentication } from './authentication.js';
export { COORDINATOR_AUTH_SETTINGS } from './settings.js';
