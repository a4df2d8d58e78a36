import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { loadToken } from '@quarterdeck/auth';
import type { Environment, Settings, TextSink } from '@quarterdeck/base';
import { MCP_SETTINGS } from '@quarterdeck/mcp-core';

/** A child reads the same settings as the assistant. Only the orchestrator's agents may need the model's key. */
export function childEnvironment(settings: Settings, name: string): Environment {
  return {
    ...settings.env,
    QUARTERDECK_DOTENV: settings.file,
    QUARTERDECK_HOME: settings.home,
    MCP_READ_ONLY: settings.text(MCP_SETTINGS.readOnly.name),
    MCP_TOOLS: settings.text(MCP_SETTINGS.tools.name),
    OAUTH_CLIENT_SECRET: undefined,
    ...(name !== 'orchestrator-mcp' && { GEMINI_API_KEY: undefined }),
  };
}

export function overStdio(
  [command, ...args]: [string, ...string[]],
  environment: Environment,
  log: TextSink,
): Transport {
  const env = Object.fromEntries(
    Object.entries(environment).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
  const transport = new StdioClientTransport({ command, args, env, stderr: 'pipe' });
  createInterface(transport.stderr as Readable).on('line', (line) => log.write(`${line}\n`));
  return transport;
}

/** The same response, but `onBroken` is called if its stream of events breaks off. */
function watched(response: Response, onBroken: () => void): Response {
  const { body, headers } = response;
  if (!body || !headers.get('content-type')?.startsWith('text/event-stream')) return response;
  async function* chunks(): AsyncGenerator<Uint8Array> {
    try {
      yield* body as AsyncIterable<Uint8Array>;
    } catch (error) {
      onBroken();
      throw error;
    }
  }
  return new Response(chunks(), response);
}

export function overHttp(url: URL, settings: Settings): Transport {
  const transport: Transport = new StreamableHTTPClientTransport(url, {
    requestInit: { headers: { authorization: `Bearer ${loadToken(settings)}` }, redirect: 'error' },
    // The SDK would leave a call waiting for good after its reply broke off. Closing fails the call.
    fetch: async (address, init) => watched(await fetch(address, init), () => void transport.close()),
  });
  return transport;
}
