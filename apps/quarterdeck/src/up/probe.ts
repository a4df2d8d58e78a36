import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { AppError, messageOf, packageInfo } from '@quarterdeck/base';
import type { Envelope, Manifest } from '@quarterdeck/mcp-core';

/** @limit The tool call with which `up` tries each server. A slower one is reported as failed, and the server stays. */
const PROBE_TIMEOUT_MS = 15_000;

/** Makes a server's probe call as a real MCP client does. A failure to get an envelope is thrown. */
export async function callProbe(
  { name, probe }: Manifest,
  { url, token, signal }: { url: string; token: string; signal: AbortSignal },
): Promise<Envelope> {
  const client = new Client({ name: 'quarterdeck', version: packageInfo().version });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  const options = { timeout: PROBE_TIMEOUT_MS };
  const close = (): void => void client.close();
  signal.addEventListener('abort', close);
  try {
    signal.throwIfAborted();
    await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit }), options);
    const call = { name: probe.tool, arguments: probe.arguments ?? {} };
    const { structuredContent } = await client.callTool(call, undefined, options);
    if (!structuredContent) throw new Error('the reply has no structured content');
    return structuredContent as Envelope;
  } catch (error) {
    throw new AppError('upstream', `The call failed: ${messageOf(error)}`, {
      hint: `Run \`${name} doctor\`. If MCP_TOOLS is set, it must include ${probe.tool} for this check.`,
      cause: error,
    });
  } finally {
    signal.removeEventListener('abort', close);
    await client.close();
  }
}
