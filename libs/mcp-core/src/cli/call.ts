import { LOCAL_USER } from '@quarterdeck/auth';
import { clip } from '@quarterdeck/base';
import { exitStatusOf, formatTable, paintFor, type Terminal } from '@quarterdeck/terminal';
import type { Runtime } from '../server/runtime.js';
import type { Progress } from '../tools/define-tool.js';
import type { Envelope } from '../tools/outcome.js';
import { renderData, renderHeadline } from '../tools/render.js';

export interface TerminalCall {
  tool: string;
  args: Record<string, unknown>;
  asJson: boolean;
  signal: AbortSignal;
}

const CLEAR_LINE = '\r\x1b[K';

/** Runs a tool for a person or a script, and gives the exit status. */
export async function callInTerminal<Services>(
  runtime: Runtime<Services>,
  terminal: Terminal,
  { tool, args, asJson, signal }: TerminalCall,
): Promise<number> {
  const { stderr } = terminal;
  let shown = '';
  const progress = ({ message, done, total }: Progress): void => {
    const line = (total === undefined ? message : `[${done ?? 0}/${total}] ${message}`).replaceAll('\n', ' ');
    if (line === shown) return;
    shown = line;
    if (stderr.isTTY) stderr.write(CLEAR_LINE + clip(line, (stderr.columns || 80) - 1));
    else if (!asJson) stderr.write(`${line}\n`);
  };
  const { envelope } = await runtime.call(tool, args, { principal: LOCAL_USER, signal, progress });
  if (shown && stderr.isTTY) stderr.write(CLEAR_LINE);
  return printEnvelope(terminal, envelope, asJson, runtime.catalogue.find(tool).cli?.render);
}

/** Gives the exit status. */
export function printEnvelope(
  { stdout, stderr, env }: Terminal,
  envelope: Envelope,
  asJson: boolean,
  render?: (data: Record<string, unknown>) => string,
): number {
  if (asJson) stdout.write(`${JSON.stringify(envelope, null, 2)}\n`);
  else {
    const { data, status } = envelope;
    const stream = status === 'error' ? stderr : stdout;
    const headline = renderHeadline(envelope);
    stream.write(
      `${status === 'ok' ? headline : paintFor(stream, env)(status === 'error' ? 'red' : 'yellow', headline)}\n`,
    );
    const table = (heading: string[], rows: string[][]): string =>
      formatTable(heading, rows, paintFor(stdout, env));
    const body = data && render ? render(data) : renderData(data, table);
    if (body) stdout.write(`${body}\n`);
  }
  return envelope.error ? exitStatusOf(envelope.error) : 0;
}
