// An entry of its own, so that a server started without arguments loads neither commander nor the text layout.
export { addDoctorCommand, formatChecks } from './doctor.js';
export { draw } from './draw.js';
export { createProgram, parsePort } from './program.js';
export { progressLine } from './progress.js';
export { NearSpellingCommand, refuseOption } from './suggestions.js';
export { formatValue } from './values.js';
