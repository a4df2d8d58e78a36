// An entry of its own, so that a server started without arguments never loads commander.
export { addDoctorCommand, formatChecks } from './doctor.js';
export { createProgram, parsePort } from './program.js';
