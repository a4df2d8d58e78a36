// An entry of its own, so that a server started without arguments never loads commander.
export { callInTerminal } from './call.js';
export { failedCheck, formatChecks } from './doctor.js';
export { createProgram, parsePort, type ProgramShell } from './program.js';
