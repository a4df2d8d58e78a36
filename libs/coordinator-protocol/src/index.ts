export * from './blueprint.js';
export * from './demands.js';
export * from './event.js';
export * from './ids.js';
export { JsonObject } from './json.js';
export * from './report.js';
export * from './run.js';
export * from './runner.js';
export * from './session.js';
