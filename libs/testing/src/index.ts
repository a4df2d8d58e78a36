export { type LoopbackServer, serveHandlers } from './loopback.js';
export { binPath, cleanEnvironment, freePort, recordingsPath, temporaryFolder } from './workspace.js';
