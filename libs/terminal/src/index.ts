export { exitStatusOf, reportFailure, runProcess } from './main.js';
export { formatTable, type Paint, paintFor, type Terminal } from './terminal.js';
