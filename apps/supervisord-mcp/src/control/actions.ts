// Each action on processes that have been chosen, as far as its reply.
import type { Outcome, ToolContext } from '@quarterdeck/mcp-core';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import type * as z from 'zod';
import type { Daemon } from '../hosts/daemon.js';
import type { Named } from '../hosts/names.js';
import type { ActionOutput } from '../schemas.js';
import type { Services } from '../services.js';
import { actionOutcome, withWarning } from './action-rows.js';
import { rollRestart } from './rolling.js';
import { sendSignal } from './signals.js';
import { start, stop } from './start-stop.js';
import { noteOnEdits } from './unapplied-edits.js';

type Context = ToolContext<Services>;
type Reply = Promise<Outcome<z.output<typeof ActionOutput> & { not_touched?: string[] }>>;

export const actions = {
  async start(daemon: Daemon, targets: ProcessInfo[], context: Context): Reply {
    const mayStop = (process: Named): boolean => !context.services.protection.isProtected(process);
    const edits = await noteOnEdits(daemon, targets, context.signal);
    const rows = await start(daemon, targets, 'started', context, mayStop);
    return withWarning(actionOutcome('Started', rows), edits);
  },

  async stop(daemon: Daemon, targets: ProcessInfo[], context: Context): Reply {
    return actionOutcome('Stopped', await stop(daemon, targets, context));
  },

  async restart(daemon: Daemon, targets: ProcessInfo[], context: Context): Reply {
    const edits = await noteOnEdits(daemon, targets, context.signal);
    return withWarning(actionOutcome('Restarted', await start(daemon, targets, 'restarted', context)), edits);
  },

  async restartInTurn(daemon: Daemon, targets: ProcessInfo[], context: Context): Reply {
    const edits = await noteOnEdits(daemon, targets, context.signal);
    const { rows, notTouched, halt } = await rollRestart(daemon, targets, context);
    const outcome = withWarning(actionOutcome('Restarted', rows, halt), edits);
    return { ...outcome, data: { ...outcome.data!, not_touched: notTouched } };
  },

  async signal(daemon: Daemon, targets: ProcessInfo[], signal: string, context: Context): Reply {
    return actionOutcome('Signalled', await sendSignal(daemon, targets, signal.toUpperCase(), context));
  },
};
