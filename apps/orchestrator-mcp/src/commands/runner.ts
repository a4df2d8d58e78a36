import { untilAborted } from '@quarterdeck/base';
import { CLIENT_SETTINGS, connectionOptions } from '@quarterdeck/coordinator-client';
import { isLoopback } from '@quarterdeck/http';
import type { CommandContext } from '@quarterdeck/mcp-core';
import { homeToken } from '../connect/configured.js';
import { startRunnerWithFacade } from '../runner.js';
import { COORDINATOR_PORT } from '../settings.js';

export async function runRunner({ open, signal }: CommandContext): Promise<void> {
  const context = open();
  const { settings } = context;
  if (settings.problem) throw settings.problem;
  const urls = settings.get(CLIENT_SETTINGS.urls) ?? [new URL(`http://127.0.0.1:${COORDINATOR_PORT}`)];
  const credentials =
    connectionOptions(context, urls[0]!).credentials ??
    (urls.every(({ hostname }) => isLoopback(hostname)) ? homeToken(context) : undefined);
  const options = { urls, credentials, signal, isShared: false };
  const runner = await startRunnerWithFacade(context, options).catch((error: unknown) => {
    // Ctrl+C during the wait for a coordinator is no failure.
    if (!signal.aborted) throw error;
  });
  if (!runner) return;
  await Promise.race([runner.done, untilAborted(signal)]);
  await runner.close();
}
