import { type Command, InvalidArgumentError } from 'commander';
import type { Context } from '../context.js';
import { APPS, resolveName } from '../servers.js';
import type { Ports, UpFlags } from '../up/up.js';

function addPort(text: string, earlier: Ports = {}): Ports {
  if (text === '0') return { ...Object.fromEntries(APPS.map((name) => [name, 0])), ...earlier };
  const [, name, port] = /^(.+)=(\d+)$/.exec(text) ?? [];
  if (!name || Number(port) > 65_535) {
    throw new InvalidArgumentError('Write SERVER=PORT, as in supervisord-mcp=9002, or 0 for free ports.');
  }
  return { ...earlier, [resolveName(name, APPS)]: Number(port) };
}

export function addUp(program: Command, context: Context, setStatus: (status: number) => void): void {
  program
    .command('up')
    .description(
      'Start every server and the assistant, try a tool call on each server, and serve until Ctrl+C.',
    )
    .option('--demo', 'try everything with no key, on sample data in a throwaway folder')
    .option('--port <server=port>', "a server's port (repeatable); 0 alone gives each a free one", addPort)
    .option('--read-only', 'serve no tool that changes anything')
    .option('--dotenv <file>', 'the settings file')
    .option(
      '--json',
      'print the report as one line: {servers: [{name, url, backend, read_only, tool, status, message, error}], assistant: {url, link, ...}, token_file, demo: {folder, repository, settings_file}}',
    )
    .addHelpText(
      'after',
      '\nExit status: 0 after Ctrl+C; 2 for a mistake in the command line or in MCP_TOOLS;\n1 if .env or the token cannot be used, or no server is left.',
    )
    .action(async (flags: UpFlags) => {
      const { up } = await import('../up/up.js');
      setStatus(await up(flags, context));
    });
}
