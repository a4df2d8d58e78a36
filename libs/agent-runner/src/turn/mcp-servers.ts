import { AppError, isRecord, mapStrings } from '@quarterdeck/base';
import type { Blueprint } from '@quarterdeck/coordinator-protocol';
import type { McpServer } from '../executor.js';

/** How one run reaches the runner's facade. */
export interface FacadeAccess {
  url: string;
  sessionId: string;
  token: string;
}

const PLACEHOLDER = /\$\{(runner\.orchestrator_mcp_url|AGENT_ORCHESTRATOR_MCP_URL|AGENT_SESSION_ID)\}/g;

export function fillPlaceholders(blueprint: Blueprint, { url, sessionId }: FacadeAccess): Blueprint {
  return mapStrings(blueprint, (text) =>
    text.replace(PLACEHOLDER, (_, name) => (name === 'AGENT_SESSION_ID' ? sessionId : url)),
  );
}

/** The run's token goes to the facade and to no other server. */
export function mcpServersOf(blueprint: Blueprint | undefined, facade: FacadeAccess): McpServer[] {
  return Object.entries(blueprint?.mcp_servers ?? {}).map(([name, entry]) => {
    const { url, command, args, env } = entry;
    if (typeof command === 'string')
      return { name, command, args: Array.isArray(args) ? args.map(toText) : [], env: toTexts(env) };
    if (typeof url !== 'string' || !URL.canParse(url))
      throw new AppError('not_configured', `The MCP server "${name}" has no usable url or command.`, {
        hint: 'Correct the blueprint.',
      });
    const headers = { ...toTexts(entry.headers), ...toTexts(entry.config) };
    if (endpointOf(url) !== endpointOf(facade.url)) return { name, url, headers };
    const others = Object.entries(headers).filter(
      ([key]) => !/^(authorization|x-agent-session-id)$/i.test(key),
    );
    const identity = { 'X-Agent-Session-Id': facade.sessionId, Authorization: `Bearer ${facade.token}` };
    return { name, url, headers: { ...Object.fromEntries(others), ...identity } };
  });
}

function endpointOf(address: string): string {
  const { origin, pathname } = new URL(address);
  return origin + pathname.replace(/\/$/, '');
}

function toText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

function toTexts(values: unknown): Record<string, string> {
  const entries = Object.entries(isRecord(values) ? values : {}).filter(([, value]) => value !== null);
  return Object.fromEntries(entries.map(([key, value]) => [key, toText(value)]));
}
