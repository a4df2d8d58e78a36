export { type LoopbackServer, serveHandlers } from './loopback.js';
export { binPath, cleanEnvironment, freePort, recordingsPath, temporaryFolder } from './workspace.js';
export { runBin, type RunningBin, startBin } from './bins.js';
export { connect, type Connection, connectTo, type Session } from './clients.js';
export { describeContract } from './contract/index.js';
export type { ContractBackend } from './contract/subject.js';
export { type OpenServer, openServer } from './in-process.js';
export type { Answer } from './replies.js';
export { startSupervisord, type SupervisordOptions, type TestSupervisord } from './supervisord.js';
