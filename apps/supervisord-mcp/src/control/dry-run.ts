import { countOf, listSome } from '@quarterdeck/base';
import { ok, type Outcome } from '@quarterdeck/mcp-core';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import * as z from 'zod';
import type { Daemon } from '../hosts/daemon.js';
import { ActionOutput } from '../schemas.js';

const MOST_NAMED = 30;

export const DryRunInput = { dry_run: z.boolean().optional() };
export const PreviewedOutput = ActionOutput.extend({ effect: z.string().optional() });

/** Names the processes that an action would reach, since its name may be a group, a glob or `all`. */
export function dryRun(
  verb: string,
  targets: ProcessInfo[],
  { host }: Daemon,
): Outcome<z.input<typeof PreviewedOutput>> {
  const names = listSome(
    targets.map(({ name, state }) => `${name} (${state})`),
    MOST_NAMED,
  );
  const effect = `${verb} ${countOf(targets.length, 'process', 'processes')}${host ? ` on ${host}` : ''}: ${names}.`;
  return ok(`Nothing was changed. Without dry_run: ${effect}`, {
    results: [],
    total_count: targets.length,
    effect,
  });
}
