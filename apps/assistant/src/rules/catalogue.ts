import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import { packageInfo, type Settings } from '@quarterdeck/base';
import { findBin, readManifest } from '@quarterdeck/mcp-core';
import { SEND_TODO_TOOL } from '../delegation/send-todo.js';
import { KNOWN_SERVERS, ORCHESTRATOR } from '../servers/known-servers.js';
import { childEnvironment } from '../servers/transports.js';

/** What one of Quarterdeck's servers has, for checking rules. */
export interface ServerCatalogue {
  name: string;
  kinds: readonly string[];
  tools: Tool[];
}

/** It goes by the servers' manifests, so it contacts no backend, and knows a server that is down. */
export async function readCatalogue(settings: Settings, signal: AbortSignal): Promise<ServerCatalogue[]> {
  const manifests = await Promise.all(
    KNOWN_SERVERS.map((name) =>
      readManifest(findBin(packageInfo().root, name), childEnvironment(settings, name), signal),
    ),
  );
  return manifests.map(({ name, attention_kinds = [], tools }) => ({
    name,
    kinds: attention_kinds,
    tools: [...(tools as unknown as Tool[]), ...(name === ORCHESTRATOR ? [SEND_TODO_TOOL] : [])],
  }));
}
