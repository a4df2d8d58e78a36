import { LOCAL_USER } from '@quarterdeck/auth';
import { sleep } from '@quarterdeck/base';
import { exitStatusOf, type Terminal } from '@quarterdeck/terminal';
import type { Runtime } from '../server/runtime.js';
import type { TerminalCall } from './call.js';
import { printerFor } from './print.js';

const QUIET_MS = 250;
const OUTAGE_MS = 1000;

/** Calls a tool again and again with its last `cursor`, until Ctrl+C. It sits out an outage. */
export async function followInTerminal<Services>(
  runtime: Runtime<Services>,
  terminal: Terminal,
  { tool, args, asJson, signal }: TerminalCall,
): Promise<number> {
  const { cli } = runtime.catalogue.find(tool);
  const printer = printerFor(runtime, terminal, tool);
  let next = args;
  let lastNotice = '';
  while (!signal.aborted) {
    const { envelope } = await runtime.call(tool, next, { principal: LOCAL_USER, signal });
    const { data, error, status, message } = envelope;
    if (signal.aborted) break;
    const isOutage = next !== args && error?.retryable;
    if (!isOutage && typeof data?.cursor !== 'string') {
      if (asJson) printer.json(envelope);
      else printer.reply(envelope, args);
      return error ? exitStatusOf(error) : 0;
    }
    const body = data && cli?.render?.(data);
    const notice = status === 'ok' ? '' : message;
    const isNews = notice !== '' && notice !== lastNotice;
    if (asJson && (body || isNews)) terminal.stdout.write(`${JSON.stringify(envelope)}\n`);
    if (!asJson && isNews) printer.notice(envelope, args);
    if (!asJson && body) terminal.stdout.write(`${body}\n`);
    lastNotice = notice;
    if (data) next = { ...args, offset: undefined, cursor: data.cursor };
    if (!body) await sleep(isOutage ? OUTAGE_MS : QUIET_MS, signal).catch(() => undefined);
  }
  return 0;
}
