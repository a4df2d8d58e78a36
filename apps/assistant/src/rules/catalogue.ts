import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import { packageInfo, type Settings } from '@quarterdeck/base';
import { findBin, readManifest } from '@quarterdeck/mcp-core';
import { SEND_TODO_TOOL } from '../delegation/send-todo.js';
import { KNOWN_SERVERS } from '../servers/servers.js';
import { childEnvironment } from '../servers/transports.js';

/** What Quarterdeck's servers have, for checking rules. */
export interface Catalogue {
  kinds: string[];
  tools: Tool[];
}

/** It goes by the servers' manifests, so it contacts no backend, and knows a server that is down. */
export async function readCatalogue(settings: Settings, signal: AbortSignal): Promise<Catalogue> {
  const manifests = await Promise.all(
    KNOWN_SERVERS.map((name) =>
      readManifest(findBin(packageInfo().root, name), childEnvironment(settings, name), signal),
    ),
  );
  return {
    kinds: manifests.flatMap(({ attention_kinds = [] }) => attention_kinds),
    tools: [...manifests.flatMap(({ tools }) => tools as unknown as Tool[]), SEND_TODO_TOOL],
  };
}
