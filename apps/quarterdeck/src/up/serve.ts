import { type Backend, type Environment, type ErrorBody, isAppError } from '@quarterdeck/base';
import { findBin, type Manifest, readManifest } from '@quarterdeck/mcp-core';
import { callProbe } from '../probe.js';
import type { AppName } from '../servers.js';
import { type Child, fieldsOf } from './child.js';
import type { Session } from './session.js';
import type { StandIn } from './stand-in.js';

/** One server's line in the report. */
export interface Row {
  name: AppName;
  /** Absent if it is not running. */
  url?: string;
  backend?: { address: string; origin: Backend['origin'] | StandIn['kind'] };
  read_only: boolean;
  /** The tool that was called. */
  tool?: string;
  status: 'ok' | 'warning' | 'error';
  message: string;
  error?: ErrorBody;
}

export interface Served {
  row: Row;
  /** Absent if it is not running. */
  child?: Child;
  /** Its log from now on, beginning with the lines that were held back during the probe call. */
  followLog?: (write: (line: string) => void) => void;
}

export interface Plan {
  name: AppName;
  port: number | undefined;
  readOnly: boolean;
  standIn?: StandIn;
  /** Added to the server's environment. */
  env?: Environment;
}

export function failedRow({ name, readOnly }: Plan, error: unknown): Row {
  if (!isAppError(error)) throw error;
  return { name, read_only: readOnly, status: 'error', message: error.message, error: error.toBody() };
}

export function manifestOf(session: Session, name: AppName): Promise<Manifest> {
  return readManifest(findBin(session.root, name), session.env, session.signal);
}

export function holdLog(child: Child, isOurs: (line: string) => boolean): NonNullable<Served['followLog']> {
  const held: string[] = [];
  let write = (line: string): void => void held.push(line);
  child.on('line', (line) => isOurs(line) || write(line));
  return (reader) => {
    write = reader;
    for (const line of held.splice(0)) write(line);
  };
}

/** Starts a server over HTTP and makes its probe call. It goes on serving even if that call fails. */
export async function serve(session: Session, manifest: Manifest, plan: Plan): Promise<Served> {
  const { name, port = manifest.default_port, readOnly, standIn } = plan;
  const flags = ['--http', '--port', String(port), ...(readOnly ? ['--read-only'] : [])];
  const child = session.spawn({
    name,
    command: [process.execPath, findBin(session.root, name), ...flags],
    env: { ...session.env, ...plan.env, ...standIn?.env },
    tether: 'ipc',
    hint: `If port ${port} is taken, stop what holds it or add \`--port ${name}=PORT\`.`,
  });
  const followLog = holdLog(child, (line) => fieldsOf(line).msg === 'listening');
  const url = await child.waitFor((line) => {
    const { msg, url } = fieldsOf(line);
    return msg === 'listening' && typeof url === 'string' ? url : undefined;
  });
  const facts = {
    url,
    backend: standIn ? { address: standIn.address, origin: standIn.kind } : manifest.backend,
    tool: manifest.probe.tool,
  };
  try {
    const { status, message, error } = await callProbe(manifest, {
      url,
      token: session.token,
      signal: session.signal,
    });
    return { child, followLog, row: { name, read_only: readOnly, ...facts, status, message, error } };
  } catch (error) {
    return { child, followLog, row: { ...failedRow(plan, error), ...facts } };
  }
}
