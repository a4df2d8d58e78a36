export { connect, type Connection, connectTo, type Session } from './clients.js';
export { openCommandLine } from './command-line.js';
export { describeContract } from './contract/index.js';
export { openServer } from './in-process.js';
