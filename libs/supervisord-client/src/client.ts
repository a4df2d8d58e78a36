import { AppError, isAppError } from '@quarterdeck/base';
import { HttpClient, type HttpResponse, type Network } from '@quarterdeck/http';
import { authorizationFor, type Endpoint } from './config/address.js';
import { Fault, FAULTS } from './rpc/fault.js';
import { asFault, readReply, type RpcValue, unexpectedReply } from './rpc/reply-reader.js';
import { writeRequest } from './rpc/request-writer.js';

export type ProcessState =
  'STOPPED' | 'STARTING' | 'RUNNING' | 'BACKOFF' | 'STOPPING' | 'EXITED' | 'FATAL' | 'UNKNOWN';

export interface ProcessInfo {
  /** As supervisorctl shows it: `group:name`, or the one word when both are the same. */
  name: string;
  group: string;
  shortName: string;
  state: ProcessState;
  pid: number | null;
  /** By the daemon's clock; null unless RUNNING. */
  uptimeSeconds: number | null;
  /** Epoch seconds by the daemon's clock: of this reading, the last start and the last end (0 for never). */
  times: { now: number; start: number; stop: number };
  /** Null unless EXITED. In every other state the daemon's figure is stale or a placeholder. */
  exitStatus: number | null;
  /** Whether it is EXITED in a way that its `exitcodes` do not allow. */
  hasCrashed: boolean;
  /** Why the last start failed; empty unless BACKOFF or FATAL. */
  spawnError: string;
  /** Whether the last start failed before the program ran, as opposed to the program ending too soon. */
  couldNotSpawn: boolean;
  /** Empty where no log is kept. */
  logFiles: { stdout: string; stderr: string };
}

/** A process as the files last read define it, which need not be what runs. Nothing in it is masked. */
export interface ProcessConfig extends Pick<ProcessInfo, 'name' | 'group' | 'shortName'> {
  options: Record<string, RpcValue>;
}

interface DaemonInfo {
  version: string;
  apiVersion: string;
  identification: string;
  state: string;
  pid: number;
}

export type ConfigChanges = Record<'added' | 'changed' | 'removed', string[]>;

interface SupervisordClientOptions {
  timeoutMs?: number;
  network?: Network;
  /** The repair when the daemon is down. */
  unavailableHint?: string;
}

/** A method without its `supervisor.` prefix, then its arguments. */
export type RpcCall = [method: string, ...params: (string | number | boolean)[]];

interface RawProcess extends Record<'name' | 'group' | 'spawnerr', string> {
  statename: ProcessState;
  pid: number;
  start: number;
  stop: number;
  now: number;
  exitstatus: number;
  stdout_logfile: string;
  stderr_logfile: string;
}

const isRead = ([method]: RpcCall): boolean => /^(get|read|tail|reloadConfig)/.test(method);
/** The daemon has one thread, so a longer batch would hold up everyone else. */
const BATCH_SIZE = 200;

/** One daemon. It keeps no state but its connections, so it carries on after the daemon restarts. */
export class SupervisordClient {
  readonly address: string;
  private readonly http: HttpClient;
  private readonly headers: Record<string, string | undefined>;

  constructor(
    private readonly endpoint: Endpoint,
    { timeoutMs = 10_000, network, unavailableHint }: SupervisordClientOptions = {},
  ) {
    const { address, baseUrl, socketPath } = endpoint;
    this.address = address;
    this.http = new HttpClient({
      name: 'supervisord',
      baseUrl,
      socketPath,
      network,
      timeoutMs,
      unavailableHint: unavailableHint ?? 'Start supervisord, or correct its address.',
    });
    this.headers = { 'content-type': 'text/xml', authorization: authorizationFor(endpoint) };
  }

  async listProcesses(signal?: AbortSignal): Promise<ProcessInfo[]> {
    const rows = await this.call(['getAllProcessInfo'], signal).catch((error: unknown) => {
      if (!(error instanceof Fault) || error.faultCode !== FAULTS.BAD_NAME) throw error;
      throw new AppError('upstream', `supervisord cannot list its processes (${error.faultString}).`, {
        hint: 'It takes a member called * for the whole group. Rename that program.',
      });
    });
    if (!Array.isArray(rows)) throw unexpectedReply();
    return rows.map(toProcess);
  }

  /** The processes of these full names, each with a fault in its place if the daemon does not know it. */
  async getProcesses(names: string[], signal?: AbortSignal): Promise<(ProcessInfo | Fault)[]> {
    const rows = await this.batch(
      names.map((name) => ['getProcessInfo', name]),
      signal,
    );
    return rows.map((row) => (row instanceof Fault ? row : toProcess(row)));
  }

  /**
   * Asks for each process to be started or stopped, and gives the refusals by name. It does not wait:
   * the daemon's own waiting is up to a second late, and holds the connection.
   */
  async request(
    action: 'start' | 'stop',
    names: string[],
    signal?: AbortSignal,
  ): Promise<Map<string, Fault>> {
    const rows = await this.batch(
      names.map((name) => [`${action}Process`, name, false]),
      signal,
    );
    return new Map(rows.flatMap((row, index) => (row instanceof Fault ? [[names[index]!, row]] : [])));
  }

  async describe(signal?: AbortSignal): Promise<DaemonInfo> {
    const methods = ['getSupervisorVersion', 'getAPIVersion', 'getIdentification', 'getState', 'getPID'];
    const rows = await this.batch(
      methods.map((method) => [method]),
      signal,
    );
    const fault = rows.find((row) => row instanceof Fault);
    if (fault) throw fault;
    const [version, apiVersion, identification, { statename }, pid] = rows as [
      string,
      string,
      string,
      { statename: string },
      number,
    ];
    return { version, apiVersion, identification, state: statename, pid };
  }

  /** Has the daemon read its files again. It applies nothing. */
  async rereadConfig(signal?: AbortSignal): Promise<ConfigChanges> {
    const reply = await this.call(['reloadConfig'], signal);
    if (!Array.isArray(reply) || !Array.isArray(reply[0])) throw unexpectedReply();
    const [added, changed, removed] = reply[0] as [string[], string[], string[]];
    return { added, changed, removed };
  }

  async listConfigs(signal?: AbortSignal): Promise<ProcessConfig[]> {
    const rows = await this.call(['getAllConfigInfo'], signal);
    if (!Array.isArray(rows)) throw unexpectedReply();
    return (rows as { name: string; group: string }[]).map(({ name, group, ...options }) => ({
      name: fullName(group, name),
      group,
      shortName: name,
      options,
    }));
  }

  /** One call; a fault is thrown. */
  call(call: RpcCall, signal?: AbortSignal): Promise<RpcValue> {
    const [method, ...params] = call;
    return this.send(`supervisor.${method}`, params, isRead(call), signal);
  }

  /** Several calls in one round trip. A call's fault takes its place, unless it concerns the whole daemon. */
  async batch(calls: RpcCall[], signal?: AbortSignal): Promise<(RpcValue | Fault)[]> {
    const results: (RpcValue | Fault)[] = [];
    for (let start = 0; start < calls.length; start += BATCH_SIZE) {
      const part = calls.slice(start, start + BATCH_SIZE);
      const entries = part.map(([method, ...params]) => ({ methodName: `supervisor.${method}`, params }));
      const rows = await this.send('system.multicall', [entries], part.every(isRead), signal);
      if (!Array.isArray(rows) || rows.length !== part.length) throw unexpectedReply();
      for (const row of rows) {
        const fault = asFault(row);
        if (fault?.faultCode === FAULTS.SHUTDOWN_STATE || fault?.faultCode === FAULTS.UNKNOWN_METHOD)
          throw fault;
        results.push(fault ?? row);
      }
    }
    return results;
  }

  close(): Promise<void> {
    return this.http.close();
  }

  private async send(
    method: string,
    params: unknown[],
    idempotent: boolean,
    signal?: AbortSignal,
  ): Promise<RpcValue> {
    const response = await this.http
      .request({
        method: 'POST',
        path: '/RPC2',
        headers: this.headers,
        body: await writeRequest(method, params),
        idempotent,
        // A 500 means that the daemon failed on this one request. It is no outage.
        isAnswer: ({ status }) => status === 500,
        // On a reused TCP connection, every reply above 4 KB stalls for 40 ms.
        reset: !this.endpoint.socketPath,
        signal,
      })
      .catch((error: unknown) => {
        if (!this.endpoint.socketPath || !isAppError(error, 'forbidden')) throw error;
        throw new AppError('forbidden', error.message, {
          hint:
            "Run as the socket's owner, or set chmod=0770 and chown=OWNER:YOUR_GROUP under " +
            '[unix_http_server] in supervisord.conf and restart the daemon.',
        });
      });
    if (response.status !== 200) throw this.errorFor(response);
    return readReply(response.body.toString());
  }

  private errorFor({ status }: HttpResponse): AppError {
    if (status === 401) {
      const problem = this.endpoint.username
        ? 'refused the user name or password'
        : 'wants a user name and password';
      return new AppError('authentication', `supervisord at ${this.address} ${problem}.`, {
        hint:
          'Set SUPERVISORD_USERNAME and SUPERVISORD_PASSWORD (the plain password, not a {SHA} hash), ' +
          'or run `npx nx secrets supervisord-mcp`.',
      });
    }
    const code =
      status === 403 ? 'forbidden' : [429, 502, 503, 504].includes(status) ? 'unavailable' : 'upstream';
    return new AppError(code, `${this.address} answered with HTTP ${status}.`, {
      reason: `http_${status}`,
      hint:
        status === 500
          ? "The daemon's own log has the reason."
          : "Check that this is the address of supervisord's XML-RPC interface, and any proxy before it.",
    });
  }
}

function fullName(group: string, name: string): string {
  return name === group ? name : `${group}:${name}`;
}

function toProcess(value: RpcValue): ProcessInfo {
  const raw = value as unknown as RawProcess | null;
  if (typeof raw?.name !== 'string' || typeof raw.statename !== 'string') throw unexpectedReply();
  const { name, group, statename: state } = raw;
  const spawnError = state === 'BACKOFF' || state === 'FATAL' ? raw.spawnerr : '';
  return {
    name: fullName(group, name),
    group,
    shortName: name,
    state,
    pid: raw.pid || null,
    uptimeSeconds: state === 'RUNNING' ? Math.max(0, raw.now - raw.start) : null,
    times: { now: raw.now, start: raw.start, stop: raw.stop },
    exitStatus: state === 'EXITED' ? raw.exitstatus : null,
    // The daemon puts "Bad exit code N" there, and clears it at each start.
    hasCrashed: state === 'EXITED' && Boolean(raw.spawnerr),
    spawnError,
    couldNotSpawn: Boolean(spawnError) && !spawnError.startsWith('Exited too quickly'),
    logFiles: { stdout: raw.stdout_logfile, stderr: raw.stderr_logfile },
  };
}
