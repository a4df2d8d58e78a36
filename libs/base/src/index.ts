export { type Backend, type Check, failedCheck, passedSettingsCheck } from './check.js';
export { createContext, redactorOf, type ServiceContext } from './context.js';
export {
  AppError,
  type AppErrorOptions,
  attempt,
  ERROR_CODES,
  type ErrorBody,
  type ErrorCode,
  isAppError,
  messageOf,
  systemCode,
  toAppError,
} from './errors.js';
export {
  checkHomeWritable,
  checkRegularFile,
  decodeText,
  makeFolder,
  readTextIfExists,
  writeFileAtomically,
  writeTargetOf,
} from './files.js';
export {
  cutBelow,
  isDeeperThan,
  isRecord,
  mapStrings,
  MAX_MESSAGE_DEPTH,
  MAX_VALUE_DEPTH,
  nestedTooDeeply,
  parseJson,
  readJson,
} from './json.js';
export type { Logger, TextSink } from './logger.js';
export { Redactor } from './masking/redactor.js';
export {
  isSecretName,
  MASK,
  maskCredentials,
  maskUrlPasswords,
  withCommandMasked,
} from './masking/shapes.js';
export { packageInfo } from './package-info.js';
export { type DotenvEntry, formatDotenvEntry, parseDotenv } from './settings/dotenv.js';
export { ensureHome, type Environment, expandPath, tokenFileIn } from './settings/home.js';
export { BASE_SETTINGS, setting, type Setting, type SettingSpec } from './settings/setting.js';
export { Settings } from './settings/settings.js';
export { TIME_ZONE_SETTING, timeZoneNamed } from './settings/time-zone.js';
export { findProgram, isExecutable } from './system/find-program.js';
export {
  allStatuses,
  bootId,
  commandLineOf,
  environmentOf,
  openFilesOf,
  type ProcessStatus,
  residentKilobytesOf,
  sharesMountsWith,
  startTimeOf,
  statusOf,
  treeOf,
} from './system/proc.js';
export { stripTerminalEscapes, withControlsVisible } from './text/escapes.js';
export { matchesGlob } from './text/glob.js';
export { nearestNames, unknownName } from './text/nearest.js';
export { shellWord } from './text/shell-word.js';
export { clip, countOf, listSome, splitAtCommas } from './text/wording.js';
export { Deadline } from './time/deadline.js';
export { type Loop, repeat } from './time/repeat.js';
export { withRetries } from './time/retry.js';
export { linkedController, unlessAborted, untilAborted } from './time/signals.js';
export { waitAtMost, withinTime, withTimeLimit } from './time/time-limit.js';
export { pollUntil, sleep } from './time/waiting.js';
