import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { temporaryFolder } from '@quarterdeck/testing';
import { onTestFinished } from 'vitest';

/** A real MCP client on a command, which starts outside the checkout. */
export async function startClient({ command, args, env }, cwd = temporaryFolder()) {
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(new StdioClientTransport({ command, args, env, cwd, stderr: 'ignore' }));
  onTestFinished(() => client.close());
  return {
    client,
    call: async (name, args = {}) => (await client.callTool({ name, arguments: args })).structuredContent,
    toolNames: async () => (await client.listTools()).tools.map(({ name }) => name),
  };
}
