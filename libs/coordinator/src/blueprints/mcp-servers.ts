import { AppError, isRecord, mapStrings } from '@quarterdeck/base';
import type { Blueprint, JsonObject } from '@quarterdeck/coordinator-protocol';
import type { ServerEntry } from './formats.js';
import { asText, FACADE_URL, lacksValue, prepareText, type RunValues } from './placeholders.js';

/** Holds the entries that a blueprint's refs name. Being a symbol, it stays out of every reply. */
export const SERVER_ENTRIES = Symbol('server entries');
export type LoadedBlueprint = Blueprint & { [SERVER_ENTRIES]?: ReadonlyMap<string, ServerEntry> };

/** What `{"ref": "orchestrator"}` means unless a file says otherwise. */
const ORCHESTRATOR: ServerEntry = {
  url: FACADE_URL,
  default_config: { 'X-Agent-Session-Id': '${runtime.session_id}' },
};

/** The servers with refs looked up and the run's values filled in. Each HTTP one is `{url, config}`. */
export function resolveServers(blueprint: LoadedBlueprint, values: RunValues): Record<string, JsonObject> {
  return Object.fromEntries(
    Object.entries(blueprint.mcp_servers ?? {}).map(([alias, server]) => {
      if (server.command) return [alias, mapStrings(server, (text) => prepareText(text, values))];
      const entry = typeof server.ref === 'string' ? lookUp(blueprint, alias, server.ref) : undefined;
      const config = overlay(entry?.default_config, server.headers, server.config);
      if (entry) requireConfig(alias, entry, config, values);
      const url = prepareText(entry?.url ?? asText(server.url), values, inUrl);
      return [alias, { url, config: prepareHeaders(alias, config, values) }];
    }),
  );
}

/** A value that opens the URL is the address itself. Anywhere else it is one component. */
const inUrl = (value: string, offset: number): string =>
  offset === 0 ? value : encodeURIComponent(Buffer.from(value).toString());

function lookUp(blueprint: LoadedBlueprint, alias: string, ref: string): ServerEntry {
  const entry = blueprint[SERVER_ENTRIES]?.get(ref) ?? (ref === 'orchestrator' ? ORCHESTRATOR : undefined);
  if (entry) return entry;
  throw new AppError(
    'not_configured',
    `The MCP server "${alias}" of "${blueprint.name}" refers to "${ref}", which is not defined.`,
    {
      hint: `Add mcp-servers/${ref}/mcp-server.json beside the agents folder, or correct the ref.`,
      reason: 'mcp_ref_resolution_failed',
      details: { server_name: alias, ref },
    },
  );
}

/** Later layers win, and a null removes a key. */
function overlay(...layers: unknown[]): JsonObject {
  const merged = Object.fromEntries(layers.filter(isRecord).flatMap((layer) => Object.entries(layer)));
  return Object.fromEntries(Object.entries(merged).filter(([, value]) => value !== null));
}

function requireConfig(alias: string, entry: ServerEntry, config: JsonObject, values: RunValues): void {
  const missing = Object.entries(entry.config_schema ?? {})
    .filter(
      ([key, { required }]) => required && (!(key in config) || lacksValue(asText(config[key]), values)),
    )
    .map(([key]) => key);
  if (missing.length === 0) return;
  throw new AppError('not_configured', `The MCP server "${alias}" has no value for ${missing.join(', ')}.`, {
    hint: "Set it in the blueprint's config, or pass the parameter or scope value that its placeholder names.",
    reason: 'missing_required_mcp_config',
    details: { server_name: alias, missing_fields: missing },
  });
}

function prepareHeaders(alias: string, config: JsonObject, values: RunValues): JsonObject {
  const inHeader = (value: string): string => {
    if (!/[\r\n\0]/.test(value)) return value;
    throw new AppError(
      'invalid_input',
      `A value with a line break cannot go into a header of the MCP server "${alias}".`,
      {
        hint: 'Pass that parameter or scope value on one line.',
        reason: 'invalid_mcp_config',
        details: { server_name: alias },
      },
    );
  };
  return mapStrings(config, (text) => prepareText(text, values, inHeader));
}
