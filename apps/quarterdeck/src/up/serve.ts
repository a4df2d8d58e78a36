import { AppError, type Backend, type Environment, type ErrorBody, toAppError } from '@quarterdeck/base';
import { findBin, type Manifest, readManifest } from '@quarterdeck/mcp-core';
import type { AppName } from '../servers.js';
import { type Child, fieldsOf } from './child.js';
import type { DemoBackend } from './demo-backend.js';
import type { Launcher } from './launcher.js';
import { type Address, isTaken, LOOPBACK, portOf } from './ports.js';
import { callProbe } from './probe.js';

/** One server's line in the report. */
export interface ReportRow {
  name: AppName;
  /** Absent if it is not running. */
  url?: string;
  backend?: { address: string; origin: Backend['origin'] | DemoBackend['kind'] };
  read_only: boolean;
  /** The tool that was called. */
  tool?: string;
  status: 'ok' | 'warning' | 'error';
  message: string;
  error?: ErrorBody;
  /** In the demo: what of it is scripted or a sample. */
  note?: string;
}

export interface StartedServer {
  row: ReportRow;
  /** Absent if it is not running. */
  child?: Child;
  /** Its log from now on, beginning with the lines that were held back during the probe call. */
  followLog?: (write: (line: string) => void) => void;
  /** The assistant's sign-in link. */
  link?: string;
  /** Whether it lacks its settings, whatever else is wrong with it. */
  isUnconfigured?: boolean;
  /** Set if it did not start because something else listens there. */
  takenAddress?: Address;
  /** Starts it on the same port and backend. Absent if that could not help. */
  startAgain?: () => Promise<StartedServer>;
}

export interface ServerPlan {
  name: AppName;
  port: number | undefined;
  readOnly: boolean;
  demoBackend?: DemoBackend;
  /** Added to the server's environment. */
  env?: Environment;
}

export function failedRow({ name, readOnly }: ServerPlan, error: unknown): ReportRow {
  const known = toAppError(error);
  if (!known) throw error;
  return { name, read_only: readOnly, status: 'error', message: known.message, error: known.toBody() };
}

/** A server that did not start. If its port is the cause, the row says just that. */
export async function notStarted(plan: ServerPlan, error: unknown, address: Address): Promise<StartedServer> {
  if (!(await isTaken(address))) return { row: failedRow(plan, error) };
  const { name } = plan;
  const taken = new AppError('unavailable', `${name} cannot start: port ${address.port} is in use.`, {
    hint: `Stop what holds the port, and it starts by itself. Or run \`quarterdeck up\` with \`--port ${name}=PORT\`.`,
  });
  return { row: failedRow(plan, taken), takenAddress: address };
}

export async function manifestOf(launcher: Launcher, name: AppName): Promise<Manifest> {
  return readManifest(findBin(launcher.root, name), launcher.env, launcher.signal);
}

/** Holds a server's log back until it is followed, without the lines that give its address or sign-in link. */
export function bufferLog(child: Child): NonNullable<StartedServer['followLog']> {
  const held: string[] = [];
  let write = (line: string): void => void held.push(line);
  child.on('line', (line) => {
    const { msg, link } = fieldsOf(line);
    if (msg !== 'listening' && link === undefined) write(line);
  });
  return (reader) => {
    write = reader;
    for (const line of held.splice(0)) write(line);
  };
}

/** Starts a server over HTTP, and waits until it listens. */
async function listenOn(launcher: Launcher, plan: ServerPlan, port: number): Promise<StartedServer> {
  const { name, readOnly, demoBackend } = plan;
  const flags = ['--http', '--port', String(port), ...(readOnly ? ['--read-only'] : [])];
  try {
    const child = launcher.spawn({
      name,
      command: [process.execPath, findBin(launcher.root, name), ...flags],
      env: { ...launcher.env, ...plan.env, ...demoBackend?.env },
      watchParentBy: 'ipc',
      hint: `\`${name} doctor\` may show the repair.`,
    });
    const followLog = bufferLog(child);
    const url = await child.waitForLine(({ msg, url }) =>
      msg === 'listening' && typeof url === 'string' ? url : undefined,
    );
    return { child, followLog, row: { name, url, read_only: readOnly, status: 'ok', message: 'Listening.' } };
  } catch (error) {
    return notStarted(plan, error, { host: LOOPBACK, port });
  }
}

async function probe(
  launcher: Launcher,
  manifest: Manifest,
  plan: ServerPlan,
  url: string,
): Promise<ReportRow> {
  const { name, readOnly, demoBackend } = plan;
  const { token, signal } = launcher;
  const facts = {
    url,
    backend: demoBackend ? { address: demoBackend.address, origin: demoBackend.kind } : manifest.backend,
    tool: manifest.probe.tool,
  };
  try {
    const { status, message, error } = await callProbe(manifest, { url, token, signal });
    return { name, read_only: readOnly, ...facts, status, message, error };
  } catch (error) {
    return { ...failedRow(plan, error), ...facts };
  }
}

/** Starts a server and makes its probe call. It goes on serving even if that call fails. */
export async function serve(
  launcher: Launcher,
  manifest: Manifest,
  plan: ServerPlan,
): Promise<StartedServer> {
  const started = await listenOn(launcher, plan, plan.port ?? manifest.default_port);
  const { url } = started.row;
  if (!url) {
    const isUnconfigured = !plan.demoBackend && !manifest.backend;
    return { ...started, isUnconfigured, startAgain: () => serve(launcher, manifest, plan) };
  }
  const row = await probe(launcher, manifest, plan, url);
  const isUnconfigured = row.error?.code === 'not_configured';
  // A restart makes no probe call, which a slow backend would hold up.
  const startAgain = async (): Promise<StartedServer> => {
    const again = await listenOn(launcher, plan, portOf(url));
    return { ...again, ...(again.child && { row }), isUnconfigured, startAgain };
  };
  return { ...started, row, isUnconfigured, startAgain };
}
