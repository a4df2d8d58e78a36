import { PassThrough } from 'node:stream';
import { runCli, type ServerDefinition } from '@quarterdeck/mcp-core';
import { cleanEnvironment } from '@quarterdeck/testing';

interface Ended {
  status: number;
  stdout: string;
  stderr: string;
  /** Both streams, in the order in which they were written. */
  lines: string[];
}

/** A command is a list of words, or a text that is split at its spaces. */
type Run = (command: string | string[], options?: { columns?: number; colour?: boolean }) => Promise<Ended>;

/** A server's command line in this process, on a terminal of 80 columns or in a pipe. All runs share a home. */
export function openCommandLine<Services>(
  definition: ServerDefinition<Services>,
  extraEnv: Record<string, string> = {},
): { onTerminal: Run; piped: Run; home: string } {
  const env = cleanEnvironment(extraEnv);
  const runOn =
    (isTTY: boolean): Run =>
    async (command, { columns = 80, colour = false } = {}) => {
      const output = { stdout: '', stderr: '', both: '' };
      const stream = (name: 'stdout' | 'stderr') => ({
        isTTY,
        columns,
        write(text: string) {
          output[name] += text;
          // A progress line is replaced by whatever follows it.
          output.both = text.startsWith('\r') ? output.both : output.both + text;
        },
      });
      const terminal = {
        stdin: new PassThrough(),
        stdout: stream('stdout'),
        stderr: stream('stderr'),
        env: { ...env, NO_COLOR: colour ? '' : '1' },
      };
      const argv = typeof command === 'string' ? command.split(' ') : command;
      const status = await runCli(definition, argv, terminal, new AbortController().signal);
      return {
        status,
        stdout: output.stdout,
        stderr: output.stderr,
        lines: output.both.split('\n').slice(0, -1),
      };
    };
  return { onTerminal: runOn(true), piped: runOn(false), home: env.QUARTERDECK_HOME! };
}
