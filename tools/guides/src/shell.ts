import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { withTimeLimit } from '@quarterdeck/base';

const COMMAND_MS = 120_000;

/** Runs each command that ends in a unit separator, and prints its status between two. `$?` is kept. */
const LOOP = String.raw`stty cols 100 -echo -onlcr; trap exit INT; status=0
while printf '\37%s\37' $status; IFS= read -rd $'\37' command; do
  (exit $status); eval "$command"; status=$?
done`;
const SEPARATOR = '\x1f';
const ERASE_LINE = '\r\x1b[K';
const CTRL_C = '\x03';

export interface Shell {
  /** With `until`, the command is left running once it has printed that text. */
  run(command: string, until?: string): Promise<{ output: string; status: number }>;
  close(): Promise<void>;
}

/** A bash on a terminal of 100 columns, since the bins print another form into a pipe. */
export async function openShell(cwd: string, env: Record<string, string>): Promise<Shell> {
  const child = spawn('script', ['-qec', 'exec bash --norc -c "$LOOP"', '/dev/null'], {
    cwd,
    env: { ...env, LOOP },
  });
  const closed = once(child, 'close');
  let screen = '';
  for (const stream of [child.stdout, child.stderr])
    stream.setEncoding('utf8').on('data', (text: string) => (screen += text));
  child.stdin.on('error', () => undefined);

  async function readOutput(until?: string): ReturnType<Shell['run']> {
    const isComplete = (text: string): boolean =>
      text.split(SEPARATOR).length > 2 ||
      (until !== undefined && text.includes(until) && text.endsWith('\n'));
    const onTimeout = (): Error => new Error(`The command did not end. It printed:\n${screen}`);
    await withTimeLimit({ ms: COMMAND_MS, onTimeout }, async (signal) => {
      while (!isComplete(screen)) await once(child.stdout, 'data', { signal });
    });
    const [printed = '', status = 0] = screen.split(SEPARATOR);
    screen = '';
    // Only what stays on the screen counts, and lines of progress do not.
    const lines = printed.split('\n').map((line) => line.split(ERASE_LINE).at(-1)!.trimEnd());
    return { output: lines.join('\n'), status: Number(status) };
  }

  await readOutput();
  return {
    run(command, until) {
      child.stdin.write(`${command}${SEPARATOR}`);
      return readOutput(until);
    },
    async close() {
      // `script` may hang once its input has ended, so that stays open.
      // Bash misses a Ctrl+C that comes just before it begins to read, so a command follows.
      child.stdin.write(`${CTRL_C}exit${SEPARATOR}`);
      await closed;
    },
  };
}
