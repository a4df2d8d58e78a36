export { logSinkFor } from './log-sink.js';
export { exitStatusOf, reportFailure, runProcess } from './main.js';
export { formatTable, type Paint, paintFor, screenOf, type Terminal } from './terminal.js';
export { table, type View } from './view.js';
