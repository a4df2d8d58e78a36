export { SupervisordClient, type SupervisordClientOptions } from './client.js';
export type { ConfigChanges, DaemonInfo, ProcessInfo, ProcessState } from './client.js';
export { type Endpoint, parseAddress } from './config/address.js';
export { endpointFromConfig, findConfig, systemConfigPaths } from './config/discovery.js';
export { type DaemonEvent, recentEvents } from './logs/events.js';
export { LogFile, type Stream } from './logs/log-file.js';
export { cursorAt, type LogLine, type LogLines, linesAfter, lastLines } from './logs/lines.js';
export { Fault, FAULTS } from './rpc/fault.js';
