import { LOCAL_USER } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import { exitStatusOf, type Terminal } from '@quarterdeck/terminal';
import { progressLine } from '@quarterdeck/terminal/commands';
import type { Runtime } from '../server/runtime.js';
import type { Progress } from '../tools/define-tool.js';
import { type Envelope, failed } from '../tools/outcome.js';
import { printerFor } from './print.js';
import { combine } from './rows.js';
import type { ToolRequest } from './tool-command.js';

export interface TerminalCall extends ToolRequest {
  asJson: boolean;
  signal: AbortSignal;
}

function untouched(target: string): Envelope {
  const message = `"${target}" was left alone, because one before it did not succeed.`;
  const hint = 'Remove that cause, then run it again for the rest.';
  return { success: false, ...failed(new AppError('conflict', message, { hint })) };
}

/** Runs a tool for a person or a script, once or for each target in turn, and gives the exit status. */
export async function callInTerminal<Services>(
  runtime: Runtime<Services>,
  terminal: Terminal,
  { tool, args, each, asJson, signal }: TerminalCall,
): Promise<number> {
  const printer = printerFor(runtime, terminal, tool);
  const call = async (given: Record<string, unknown>): Promise<Envelope> => {
    const line = progressLine(terminal, { onlyOnTerminal: asJson });
    const progress = ({ message, done, total }: Progress): void =>
      line.show(total === undefined ? message : `[${done ?? 0}/${total}] ${message}`);
    const { envelope } = await runtime.call(tool, given, { principal: LOCAL_USER, signal, progress });
    line.clear();
    return envelope;
  };

  const { cli } = runtime.catalogue.find(tool);
  const halts = args[cli?.haltsWith ?? ''] === true;
  const replies = new Map<string, Envelope>();
  for (const target of each?.targets ?? ['']) {
    const given = each ? { ...args, [each.argument]: target } : args;
    const isHalted = halts && [...replies.values()].some(({ status }) => status !== 'ok');
    const envelope = isHalted ? untouched(target) : await call(given);
    if (!asJson) printer.reply(envelope, given);
    replies.set(target, envelope);
  }
  const whole = each ? combine(replies) : replies.get('')!;
  if (asJson) printer.json(whole);
  if (whole.error) return exitStatusOf(whole.error);
  return [...replies.values()].some(({ data }) => data && cli?.isUndone?.(data)) ? 1 : 0;
}
