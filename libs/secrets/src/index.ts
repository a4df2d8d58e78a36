export { describeFailures, describeSuccess } from './report.js';
export { syncSecrets } from './sync.js';
