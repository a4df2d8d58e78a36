import net, { type AddressInfo, type Socket } from 'node:net';
import { isSameToken } from '@quarterdeck/auth';
import { parseJson, waitAtMost } from '@quarterdeck/base';
import * as z from 'zod';
import type { PidFile } from './files.js';

// One line of JSON each way on a loopback port. The connection then stays open and means something:
// the process does not exit as idle during a `hold`, and the kernel ends it when either side dies.

const Request = z.object({ key: z.string(), command: z.enum(['hold', 'status', 'stop', 'force-stop']) });
export type ControlCommand = z.output<typeof Request>['command'];

// Clients of other versions read this too: add only optional fields.
const ProcessState = z.object({
  instance: z.string(),
  version: z.string(),
  revision: z.number().optional(),
  fingerprints: z.record(z.string(), z.string()),
  /** Of the variables that sign its agents in. They are apart, since an older client would take them for settings. */
  account_fingerprints: z.record(z.string(), z.string()).optional(),
  started_at: z.string(),
  started_by: z.string().optional(),
  database: z.string(),
  active_runs: z.number(),
  /** Tool calls that are keeping the process alive. */
  calls: z.number(),
  /** Whether any run is queued or active. A `hold` is not told. */
  has_work: z.boolean().optional(),
  stopping: z.boolean().optional(),
});
export type ProcessState = z.output<typeof ProcessState>;

export interface ControlConnection {
  pidFile: PidFile;
  state: ProcessState;
  /** Resolves when the connection ends, from either side. */
  ended: Promise<unknown>;
  isOpen(): boolean;
  close(): void;
}

const MAX_LINE_LENGTH = 100_000;
const LINE_TIMEOUT_MS = 2000;

/** Returns undefined if the connection closes, times out or sends invalid JSON. */
async function readMessage<T>(socket: Socket, schema: z.ZodType<T>): Promise<T | undefined> {
  let text = '';
  const line = new Promise<void>((resolve) => {
    const collect = (chunk: string): void => {
      text += chunk;
      if (!chunk.includes('\n') && text.length <= MAX_LINE_LENGTH) return;
      socket.off('data', collect);
      resolve();
    };
    socket.setNoDelay().setEncoding('utf8');
    socket.on('data', collect).once('close', () => resolve());
    socket.on('error', () => undefined);
  });
  await waitAtMost(line, LINE_TIMEOUT_MS);
  return schema.safeParse(parseJson(text)).data;
}

/** Returns undefined unless the very process that wrote the pid file answers. */
export async function sendCommand(
  pidFile: PidFile,
  command: ControlCommand,
): Promise<ControlConnection | undefined> {
  const socket = net.connect(pidFile.control_port, '127.0.0.1');
  const ended = new Promise((resolve) => socket.once('close', resolve));
  socket.write(`${JSON.stringify({ key: pidFile.key, command })}\n`);
  const state = await readMessage(socket, ProcessState);
  const close = (): void => void socket.destroy();
  if (state?.instance === pidFile.instance)
    return { pidFile, state, ended, isOpen: () => !socket.destroyed, close };
  close();
  return undefined;
}

/** Returning undefined drops the connection. `ended` resolves when the client has gone. */
export type Respond = (command: ControlCommand, ended: Promise<unknown>) => Promise<ProcessState | undefined>;

export async function serveControl(key: string, respond: Respond): Promise<{ port: number; close(): void }> {
  const serve = async (socket: Socket): Promise<void> => {
    const ended = new Promise((resolve) => socket.once('close', resolve));
    const request = await readMessage(socket.unref(), Request);
    const state = request && isSameToken(request.key, key) && (await respond(request.command, ended));
    if (state) socket.write(`${JSON.stringify(state)}\n`);
    else socket.destroy();
  };
  const server = net.createServer((socket) => void serve(socket));
  await new Promise<void>((resolve, reject) => server.once('error', reject).listen(0, '127.0.0.1', resolve));
  // Open connections are left to end with the process, which is how `stop` learns that it has gone.
  return { port: (server.address() as AddressInfo).port, close: () => void server.close() };
}
