import { untilAborted } from '@quarterdeck/base';
import { connectionOptions } from '@quarterdeck/coordinator-client';
import { isLoopback } from '@quarterdeck/http';
import type { CommandContext } from '@quarterdeck/mcp-core';
import { coordinatorUrls, homeToken } from '../connect/configured.js';
import { startRunnerWithFacade } from '../connect/runner.js';
import { API_URL, COORDINATOR_PORT } from '../settings.js';

export async function runRunner({ open, signal }: CommandContext): Promise<void> {
  const context = open();
  const { settings } = context;
  if (settings.problem) throw settings.problem;
  const urls = settings.get(API_URL)
    ? coordinatorUrls(settings)
    : [new URL(`http://127.0.0.1:${COORDINATOR_PORT}`)];
  const credentials =
    connectionOptions(context, urls[0]!).credentials ??
    (urls.every(({ hostname }) => isLoopback(hostname)) ? homeToken(context) : undefined);
  const wiring = { url: urls.join(','), credentials, signal, isShared: false };
  const runner = await startRunnerWithFacade(context, wiring).catch((error: unknown) => {
    // Ctrl+C during the wait for a coordinator is no failure.
    if (!signal.aborted) throw error;
  });
  if (!runner) return;
  await Promise.race([runner.done, untilAborted(signal)]);
  await runner.close();
}
