export type { Failure } from './one-password.js';
export { describeFailures, describeSuccess } from './report.js';
export {
  type SyncFailed,
  type SyncOptions,
  type SyncResult,
  type SyncSucceeded,
  syncSecrets,
} from './sync.js';
