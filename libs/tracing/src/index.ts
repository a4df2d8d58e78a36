export { exportPlanFrom, TRACING_SETTINGS } from './settings.js';
export { readTraceparent, UNSAMPLED } from './span.js';
export { Tracer } from './tracer.js';
