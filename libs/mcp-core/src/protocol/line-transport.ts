import type { Readable } from 'node:stream';
import { type JSONRPCMessage, parseJSONRPCMessage, type Transport } from '@modelcontextprotocol/server';
import { AppError, isAppError, isRecord, parseJson, readJson, type TextSink } from '@quarterdeck/base';
import { decodeMessage, MAX_REQUEST_BYTES, tooLarge } from '@quarterdeck/http';
import { refusalMessage } from './errors.js';

/** How much of each end of a refused message is searched for its id. */
const EDGE_BYTES = 200;
const ID = String.raw`"id"\s*:\s*(\d{1,15}|"[\w.:-]{1,100}")`;
const LEADING_ID = new RegExp(String.raw`^\s*\{[^{]*?${ID}`);
const TRAILING_ID = new RegExp(String.raw`${ID}[^}]*\}\s*$`);

/**
 * JSON-RPC as lines. Unlike the SDK's own transport it answers a malformed, oversized or deep message
 * and carries on, and it can still send after the input has ended.
 */
export class LineTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  private parts: Buffer[] = [];
  private size = 0;

  constructor(
    private readonly input: Readable,
    private readonly output: TextSink,
    /** Sees each message first, also those that the SDK keeps to itself. */
    private readonly observe?: (message: JSONRPCMessage) => void,
  ) {}

  start(): Promise<void> {
    this.input.on('data', this.read).once('end', () => this.endLine());
    return Promise.resolve();
  }

  send(message: JSONRPCMessage): Promise<void> {
    this.output.write(`${JSON.stringify(message)}\n`);
    return Promise.resolve();
  }

  close(): Promise<void> {
    this.input.off('data', this.read).pause();
    this.onclose?.();
    return Promise.resolve();
  }

  private readonly read = (chunk: Buffer): void => {
    let start = 0;
    for (let end = chunk.indexOf(10); end !== -1; start = end + 1, end = chunk.indexOf(10, start)) {
      this.keep(chunk.subarray(start, end));
      this.endLine();
    }
    this.keep(chunk.subarray(start));
  };

  private keep(part: Buffer): void {
    this.parts.push(part);
    if ((this.size += part.length) <= MAX_REQUEST_BYTES) return;
    const bytes = Buffer.concat(this.parts);
    this.parts = [Buffer.from(bytes.subarray(0, EDGE_BYTES)), Buffer.from(bytes.subarray(-EDGE_BYTES))];
  }

  private endLine(): void {
    const bytes = Buffer.concat(this.parts);
    const isOversized = this.size > MAX_REQUEST_BYTES;
    this.parts = [];
    this.size = 0;
    let value: unknown;
    let message: JSONRPCMessage;
    try {
      if (isOversized) throw tooLarge('The message');
      const line = decodeMessage(bytes, 'The line').trim();
      if (line === '') return;
      message = parseJSONRPCMessage((value = readJson(line, 'The line')));
    } catch (thrown) {
      const error = isAppError(thrown) ? thrown : notJsonRpc();
      const id = isRecord(value) ? value.id : idAtEdgeOf(bytes);
      return void this.output.write(`${JSON.stringify(refusalMessage(error, id))}\n`);
    }
    this.observe?.(message);
    this.onmessage?.(message);
  }
}

/** The id of a message that cannot be parsed. Without it the client would wait for an answer in vain. */
function idAtEdgeOf(bytes: Buffer): unknown {
  const found =
    LEADING_ID.exec(bytes.subarray(0, EDGE_BYTES).toString()) ??
    TRAILING_ID.exec(bytes.subarray(-EDGE_BYTES).toString());
  return parseJson(found?.[1] ?? '');
}

function notJsonRpc(): AppError {
  return new AppError('invalid_input', 'The message is not JSON-RPC 2.0.', {
    hint: 'Send one message a line.',
  });
}
