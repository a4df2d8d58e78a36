import { AppError, isRecord } from '@quarterdeck/base';
import type { Templates } from '@quarterdeck/coordinator-protocol';
import type { McpServer } from '../executor.js';
import { type FacadeAccess, fill, opensWithFacade } from './placeholders.js';

/** The run's token goes to the facade, if the blueprint's author named it, and to no other server. */
export function mcpServersOf(templates: Templates, facade: FacadeAccess): McpServer[] {
  return Object.entries(templates.mcp_servers ?? {}).map(([name, template]) => {
    const entry = fill(template, facade);
    const { url, command, args, env } = entry;
    if (typeof command === 'string')
      return { name, command, args: Array.isArray(args) ? args.map(toText) : [], env: toTexts(env) };
    if (typeof url !== 'string' || !URL.canParse(url))
      throw new AppError('not_configured', `The MCP server "${name}" has no usable url or command.`, {
        hint: 'Correct the blueprint.',
      });
    const headers = { ...toTexts(entry.headers), ...toTexts(entry.config) };
    if (!opensWithFacade(template.url) || endpointOf(url) !== endpointOf(facade.url))
      return { name, url, headers };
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
