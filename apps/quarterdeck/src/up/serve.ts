import { type Backend, type Environment, type ErrorBody, toAppError } from '@quarterdeck/base';
import { findBin, type Manifest, readManifest } from '@quarterdeck/mcp-core';
import { callProbe } from '../probe.js';
import type { AppName } from '../servers.js';
import { type Child, fieldsOf } from './child.js';
import type { DemoBackend } from './demo-backend.js';
import type { Launcher } from './launcher.js';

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
}

export interface StartedServer {
  row: ReportRow;
  /** Absent if it is not running. */
  child?: Child;
  /** Its log from now on, beginning with the lines that were held back during the probe call. */
  followLog?: (write: (line: string) => void) => void;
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

export function manifestOf(launcher: Launcher, name: AppName): Promise<Manifest> {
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

/** Starts a server over HTTP and makes its probe call. It goes on serving even if that call fails. */
export async function serve(
  launcher: Launcher,
  manifest: Manifest,
  plan: ServerPlan,
): Promise<StartedServer> {
  const { name, port = manifest.default_port, readOnly, demoBackend } = plan;
  const flags = ['--http', '--port', String(port), ...(readOnly ? ['--read-only'] : [])];
  const child = launcher.spawn({
    name,
    command: [process.execPath, findBin(launcher.root, name), ...flags],
    env: { ...launcher.env, ...plan.env, ...demoBackend?.env },
    watchParentBy: 'ipc',
    hint: `If port ${port} is taken, stop what holds it or add \`--port ${name}=PORT\`.`,
  });
  const followLog = bufferLog(child);
  const url = await child.waitForLine(({ msg, url }) =>
    msg === 'listening' && typeof url === 'string' ? url : undefined,
  );
  const facts = {
    url,
    backend: demoBackend ? { address: demoBackend.address, origin: demoBackend.kind } : manifest.backend,
    tool: manifest.probe.tool,
  };
  try {
    const { status, message, error } = await callProbe(manifest, {
      url,
      token: launcher.token,
      signal: launcher.signal,
    });
    return { child, followLog, row: { name, read_only: readOnly, ...facts, status, message, error } };
  } catch (error) {
    return { child, followLog, row: { ...failedRow(plan, error), ...facts } };
  }
}
