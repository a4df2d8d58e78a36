import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { Transport } from '@modelcontextprotocol/sdk/shared/transport.js';
import { loadToken } from '@quarterdeck/auth';
import type { Environment, Settings, TextSink } from '@quarterdeck/base';

/** A child reads the same settings as the assistant. Only the orchestrator's agents may need the model's key. */
export function childEnvironment(settings: Settings, name: string): Environment {
  return {
    ...settings.env,
    QUARTERDECK_DOTENV: settings.file,
    QUARTERDECK_HOME: settings.home,
    MCP_READ_ONLY: settings.get('MCP_READ_ONLY'),
    MCP_TOOLS: settings.get('MCP_TOOLS'),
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

export function overHttp(url: URL, settings: Settings): Transport {
  return new StreamableHTTPClientTransport(url, {
    requestInit: { headers: { authorization: `Bearer ${loadToken(settings)}` }, redirect: 'error' },
  });
}

/** The servers that ASSISTANT_MCP_SERVERS names. */
export function listedServers(settings: Settings): Map<string, URL> {
  return new Map(
    settings.list('ASSISTANT_MCP_SERVERS').map((entry) => {
      const [, name, url = ''] = /^([\w-]+)\s*=\s*(https?:\/\/.+)$/i.exec(entry) ?? [];
      if (name && URL.canParse(url)) return [name, new URL(url)];
      throw settings.invalid(
        'ASSISTANT_MCP_SERVERS',
        'a list such as supervisord-mcp=http://127.0.0.1:8002/mcp',
      );
    }),
  );
}
