export { SupervisordClient } from './client.js';
export type { ConfigChanges, ProcessConfig, ProcessInfo, ProcessState } from './client.js';
export { authorizationFor, type Endpoint, parseAddress } from './config/address.js';
export { endpointFromConfig, findConfig, systemConfigPaths } from './config/discovery.js';
export { filesMatching, includePatterns, matchesName } from './config/include.js';
export { expand, type IniSection, type IniValue, sectionsOf } from './config/ini.js';
export { eventPages, firstTimeFrom } from './logs/event-range.js';
export { allEventsIn, type DaemonEvent, daemonLogEnd, parseEvents, wallTimeOf } from './logs/events.js';
export { LogFile, type Stream } from './logs/log-file.js';
export {
  type ByteSource,
  CONTEXT_BYTES,
  MAX_LINE_BYTES,
  pagesBackwards,
  type Passage,
} from './logs/lines.js';
export { openLocalLog } from './logs/local-log.js';
export {
  cursorBeforeLog,
  cursorIn,
  type Excerpt,
  excerptAfter,
  excerptBefore,
  lastExcerpt,
  type Log,
  wasReplaced,
  wholeLog,
} from './logs/log.js';
export { Fault, FAULTS } from './rpc/fault.js';
