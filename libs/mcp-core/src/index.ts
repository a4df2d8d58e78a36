export { HttpClient, requestedWaitMs } from './backend/http-client.js';
export type { HttpRequest, HttpResponse } from './backend/http-client.js';
export { isLoopback, type Network, networkFrom } from './backend/network.js';
export { withRetries } from './backend/resilience.js';
export { TransportError } from './backend/transport-error.js';
export { findBin, readManifest, REBUILD } from './bins.js';
export { formatTable, type Paint, paintFor, type Terminal } from './cli/terminal.js';
export { type ErrorBody, type ErrorCode, isToolError, messageOf, systemCode, ToolError } from './errors.js';
export {
  checkHomeWritable,
  decodeText,
  readTextIfExists,
  writeFileAtomically,
  writeTargetOf,
} from './files.js';
export { type Logger, type TextSink } from './logger.js';
export { packageInfo } from './package-info.js';
export type {
  Backend,
  Check,
  CommandContext,
  ServerDefinition,
  ServiceContext,
} from './server/definition.js';
export { type DotenvEntry, formatDotenvEntry, parseDotenv } from './settings/dotenv.js';
export { ensureHome, type Environment, expandPath } from './settings/home.js';
export { Settings } from './settings/settings.js';
export { type SettingSpec } from './settings/specs.js';
export { TIME_ZONE_SETTING, timeZoneNamed, timeZoneOf } from './settings/time-zone.js';
export { stripTerminalEscapes } from './text/escapes.js';
export { nearestNames, unknownName } from './text/nearest.js';
export {
  isSecretName,
  mapStrings,
  MASK,
  maskCredentials,
  Redactor,
  withCommandMasked,
} from './text/redaction.js';
export { clip, countOf } from './text/wording.js';
export { changes, READS, toolsFor } from './tools/define-tool.js';
export type { Call, Progress, Tool, ToolContext } from './tools/define-tool.js';
export {
  ErrorSchema,
  failed,
  failedRow,
  fromRows,
  ok,
  ResultRow,
  resultRow,
  warning,
} from './tools/outcome.js';
export type { Envelope, Outcome } from './tools/outcome.js';
export * from './tools/paging.js';
export {
  linkedController,
  mapConcurrently,
  pollUntil,
  sleep,
  unlessAborted,
  untilAborted,
  waitAtMost,
} from './waiting.js';
export { reportFailure, runProcess } from './cli/main.js';
export { runCli, runMain } from './cli/run-cli.js';
export { isRecord, parseJson } from './json.js';
export { Restriction } from './server/restriction.js';
export { createContext } from './server/context.js';
export type { Manifest } from './server/manifest.js';
export { REQUEST_ID_META } from './server/protocol.js';
export { Runtime } from './server/runtime.js';
export { isSameToken, loadToken, newToken } from './settings/token.js';
export type { Reply } from './tools/reply.js';
export { type JsonSchema, listingOf, type ToolListing } from './tools/schemas.js';
export { column, type Prompt } from './server/prompts.js';
export type { ReadTool, Resource } from './server/resources.js';
export { matchesGlob } from './text/glob.js';
