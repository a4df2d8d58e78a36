// A server as the SDK's own guide writes one, with as many tools as its argument says.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

serveStdio(() => {
  const server = new McpServer({ name: 'baseline', version: '1.0.0' });
  for (let number = 1; number <= Number(process.argv[2]); number++) {
    server.registerTool(
      `echo_${number}`,
      { description: 'Repeats a text.', inputSchema: z.object({ text: z.string() }) },
      ({ text }) => ({ content: [{ type: 'text', text }] }),
    );
  }
  return server;
});
process.stdin.on('end', () => process.exit());
