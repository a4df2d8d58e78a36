import type { Manifest } from '@quarterdeck/mcp-core';
import type { Demo } from '../demo/demo.js';
import { startExampleDaemon } from './example-daemon.js';
import type { Launcher } from './launcher.js';
import { trackLocalCoordinator } from './local-coordinator.js';
import {
  failedRow,
  manifestOf,
  type ReportRow,
  serve,
  type ServerPlan,
  type StartedServer,
} from './serve.js';

/** A config file may name a daemon that is not running, and anything at all may own the default port. */
function showsNoDaemon({ backend, error }: ReportRow): boolean {
  if (!backend || !error) return false;
  if (backend.origin === 'found') return error.code === 'unavailable';
  return error.code !== 'authentication';
}

/** Nobody pointed us at this daemon, so we may look at it but not touch it. */
async function serveFoundDaemon(
  launcher: Launcher,
  manifest: Manifest,
  plan: ServerPlan,
): Promise<StartedServer> {
  // A server does not go by the default port for its inbox, so that address is named.
  const env =
    manifest.backend?.origin === 'default' ? { SUPERVISORD_URL: manifest.backend.address } : undefined;
  const found = await serve(launcher, manifest, { ...plan, env, readOnly: true });
  if (!found.child) return { ...found, startAgain: () => serveFoundDaemon(launcher, manifest, plan) };
  if (!showsNoDaemon(found.row)) return found;
  await found.child.stop();
  try {
    return await serve(launcher, manifest, { ...plan, demoBackend: await startExampleDaemon(launcher) });
  } catch (error) {
    // The user set up no daemon, so nothing of theirs is down.
    return { row: failedRow(plan, error), isUnconfigured: true };
  }
}

/** Chooses a server's backend and starts it. A failure becomes its row, and so stops no other server. */
export async function serveWithBackend(
  launcher: Launcher,
  plan: ServerPlan,
  demo: Demo | undefined,
): Promise<StartedServer> {
  try {
    const [manifest, demoBackend] = await Promise.all([
      manifestOf(launcher, plan.name),
      demo?.backendFor(plan.name, launcher),
    ]);
    if (demo) return await serve(launcher, manifest, { ...plan, demoBackend });
    if (plan.name === 'supervisord-mcp' && manifest.backend?.origin !== 'configured') {
      return await serveFoundDaemon(launcher, manifest, plan);
    }
    if (plan.name === 'orchestrator-mcp' && manifest.backend?.origin === 'default') {
      return await serve(launcher, manifest, { ...plan, env: trackLocalCoordinator(launcher) });
    }
    return await serve(launcher, manifest, plan);
  } catch (error) {
    return { row: failedRow(plan, error) };
  }
}
