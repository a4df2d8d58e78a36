import net, { type AddressInfo, type Socket } from 'node:net';
import { isSameToken } from '@quarterdeck/auth';
import { parseJson } from '@quarterdeck/base';
import * as z from 'zod';
import type { Note } from './files.js';

// One line of JSON each way on a loopback port. The connection then stays open and means something:
// the process does not exit as idle during a `hold`, and the kernel ends it when either side dies.

const Request = z.object({ key: z.string(), command: z.enum(['hold', 'status', 'stop', 'force-stop']) });
export type ControlCommand = z.output<typeof Request>['command'];

// Clients of other versions read this too: add only optional fields.
const Answer = z.object({
  instance: z.string(),
  version: z.string(),
  fingerprints: z.record(z.string(), z.string()),
  started_at: z.string(),
  started_by: z.string().optional(),
  database: z.string(),
  active_runs: z.number(),
  /** Tool calls that hold it. */
  calls: z.number(),
  /** Whether any run is queued or active. A `hold` is not told. */
  has_work: z.boolean().optional(),
  stopping: z.boolean().optional(),
});
export type ControlAnswer = z.output<typeof Answer>;

export interface Contact {
  note: Note;
  answer: ControlAnswer;
  /** Resolves when the connection ends, from either side. */
  ended: Promise<unknown>;
  isOpen(): boolean;
  hangUp(): void;
}

const MAX_LINE_LENGTH = 100_000;
const LINE_TIMEOUT_MS = 2000;

/** Undefined if the connection ends, stalls or babbles first. */
function readMessage<T>(socket: Socket, schema: z.ZodType<T>): Promise<T | undefined> {
  return new Promise((resolve) => {
    let text = '';
    const settle = (): void => {
      clearTimeout(timer);
      socket.off('data', collect);
      resolve(schema.safeParse(parseJson(text)).data);
    };
    const collect = (chunk: string): void => {
      text += chunk;
      if (chunk.includes('\n') || text.length > MAX_LINE_LENGTH) settle();
    };
    const timer = setTimeout(settle, LINE_TIMEOUT_MS);
    socket.setNoDelay().setEncoding('utf8');
    socket.on('data', collect).once('close', settle);
    socket.on('error', () => undefined);
  });
}

/** Undefined unless the very process that wrote the note answers. */
export async function ask(note: Note, command: ControlCommand): Promise<Contact | undefined> {
  const socket = net.connect(note.control_port, '127.0.0.1');
  const ended = new Promise((resolve) => socket.once('close', resolve));
  socket.write(`${JSON.stringify({ key: note.key, command })}\n`);
  const answer = await readMessage(socket, Answer);
  const hangUp = (): void => void socket.destroy();
  if (answer?.instance === note.instance)
    return { note, answer, ended, isOpen: () => !socket.destroyed, hangUp };
  hangUp();
  return undefined;
}

/** With no answer the connection is dropped. `ended` resolves when the client has gone. */
export type Respond = (
  command: ControlCommand,
  ended: Promise<unknown>,
) => Promise<ControlAnswer | undefined>;

export async function serveControl(key: string, respond: Respond): Promise<{ port: number; close(): void }> {
  const converse = async (socket: Socket): Promise<void> => {
    const ended = new Promise((resolve) => socket.once('close', resolve));
    const request = await readMessage(socket.unref(), Request);
    const answer = request && isSameToken(request.key, key) && (await respond(request.command, ended));
    if (answer) socket.write(`${JSON.stringify(answer)}\n`);
    else socket.destroy();
  };
  const server = net.createServer((socket) => void converse(socket));
  await new Promise<void>((resolve, reject) => server.once('error', reject).listen(0, '127.0.0.1', resolve));
  // Open connections are left to end with the process, which is how `stop` learns that it has gone.
  return { port: (server.address() as AddressInfo).port, close: () => void server.close() };
}
