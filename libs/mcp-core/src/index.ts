export { runCli, runMain } from './cli/run-cli.js';
export { commandFor } from './cli/words.js';
export {
  ATTENTION_URI,
  AttentionItem,
  type AttentionList,
  AttentionPage,
  byUrgency,
} from './server/attention.js';
export { findBin, readManifest, REBUILD } from './server/bins.js';
export type { CommandContext, GaugeReading, ServerDefinition } from './server/definition.js';
export type { Manifest } from './server/manifest.js';
export { column, type Prompt } from './server/prompts.js';
export type { Resource } from './server/resources.js';
export { Restriction } from './server/restriction.js';
export { Runtime } from './server/runtime.js';
export { MCP_SETTINGS, withCommonSettings } from './server/settings.js';
export { type ReadTool, REQUEST_ID_META } from './server/tool-runner.js';
export {
  type Call,
  changes,
  type Progress,
  READS,
  type Tool,
  type ToolContext,
  toolsFor,
} from './tools/define-tool.js';
export { pageOfDiff, withEscapesSpelledOut } from './tools/diff-page.js';
export { diffView, shownFile } from './tools/diff-view.js';
export {
  type Envelope,
  ErrorSchema,
  failed,
  failedRow,
  fromRows,
  ok,
  type Outcome,
  ResultRow,
  resultRow,
  warning,
} from './tools/outcome.js';
export {
  countThatFits,
  fitPage,
  itemsThatFit,
  jsonBytes,
  MAX_REPLY_BYTES,
  PAGE_BYTES,
  pageInput,
  pageOf,
  pageOfText,
  pageOutput,
} from './tools/paging.js';
export type { Reply } from './tools/reply.js';
export { type JsonSchema, listingOf, type ToolListing } from './tools/schemas.js';
