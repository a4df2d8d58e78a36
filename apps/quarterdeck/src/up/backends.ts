import type { Manifest } from '@quarterdeck/mcp-core';
import type { AppName } from '../servers.js';
import { startExampleDaemon } from './example-daemon.js';
import { lookAfterLocalCoordinator } from './local-coordinator.js';
import { failedRow, manifestOf, type Plan, type Row, serve, type Served } from './serve.js';
import type { Session } from './session.js';
import { startSimulatedCoder } from './simulated-coder.js';
import type { StandIn } from './stand-in.js';

const DEMO_BACKENDS: Partial<Record<AppName, (session: Session) => Promise<StandIn>>> = {
  'coder-fleet-mcp': startSimulatedCoder,
  'supervisord-mcp': startExampleDaemon,
};

/** A config file may name a daemon that is not running, and anything at all may own the default port. */
function showsNoDaemon({ backend, error }: Row): boolean {
  if (!backend || !error) return false;
  if (backend.origin === 'found') return error.code === 'unavailable';
  return error.code !== 'authentication';
}

/** Nobody pointed us at this daemon, so we may look at it but not touch it. */
async function serveFoundDaemon(session: Session, manifest: Manifest, plan: Plan): Promise<Served> {
  const found = await serve(session, manifest, { ...plan, readOnly: true });
  if (!showsNoDaemon(found.row)) return found;
  await found.child?.stop();
  return serve(session, manifest, { ...plan, standIn: await startExampleDaemon(session) });
}

/** Chooses a server's backend and starts it. A failure becomes its row, and so stops no other server. */
export async function bringUp(session: Session, plan: Plan, isDemo: boolean): Promise<Served> {
  try {
    const manifest = await manifestOf(session, plan.name);
    const standIn = isDemo ? await DEMO_BACKENDS[plan.name]?.(session) : undefined;
    if (plan.name === 'supervisord-mcp' && !standIn && manifest.backend?.origin !== 'configured') {
      return await serveFoundDaemon(session, manifest, plan);
    }
    if (plan.name === 'orchestrator-mcp' && manifest.backend?.origin === 'default') {
      return await serve(session, manifest, { ...plan, env: lookAfterLocalCoordinator(session) });
    }
    return await serve(session, manifest, { ...plan, standIn });
  } catch (error) {
    return { row: failedRow(plan, error) };
  }
}
