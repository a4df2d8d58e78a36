export { coordinatorAuthentication } from './authentication.js';
export { type Coordinator, type CoordinatorOptions, startCoordinator } from './coordinator.js';
export { ROUTE_RULES } from './http/routes.js';
export { blueprintLibraryOf, checkAgentsFolder, checkStore } from './inspect.js';
export { COORDINATOR_SERVER_SETTINGS } from './settings.js';
