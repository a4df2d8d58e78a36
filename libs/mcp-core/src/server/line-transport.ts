import type { Readable } from 'node:stream';
import { type JSONRPCMessage, parseJSONRPCMessage, type Transport } from '@modelcontextprotocol/server';
import { isRecord, parseJson } from '../json.js';
import type { TextSink } from '../logger.js';
import { MAX_REQUEST_BYTES } from './protocol.js';

const PARSE_ERROR = -32700;
const INVALID_REQUEST = -32600;
/** How much of each end of an oversized message is searched for its id. */
const EDGE_BYTES = 200;
const ID = String.raw`"id"\s*:\s*(\d{1,15}|"[\w.:-]{1,100}")`;
const LEADING_ID = new RegExp(String.raw`^\s*\{[^{]*?${ID}`);
const TRAILING_ID = new RegExp(String.raw`${ID}[^}]*\}\s*$`);

/**
 * JSON-RPC as lines. Unlike the SDK's own transport it answers a malformed or oversized message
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
    const line = Buffer.concat(this.parts).toString().trim();
    const isOversized = this.size > MAX_REQUEST_BYTES;
    this.parts = [];
    this.size = 0;
    if (isOversized) {
      const id = parseJson((LEADING_ID.exec(line) ?? TRAILING_ID.exec(line))?.[1] ?? '');
      return this.refuse(id, INVALID_REQUEST, 'The message is over 4 MB. Send less at a time.');
    }
    if (line === '') return;
    const value = parseJson(line);
    if (value === undefined)
      return this.refuse(null, PARSE_ERROR, 'The line is not JSON. Send one message a line.');
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(value);
    } catch {
      return this.refuse(isRecord(value) && value.id, INVALID_REQUEST, 'The message is not JSON-RPC 2.0.');
    }
    this.observe?.(message);
    this.onmessage?.(message);
  }

  private refuse(given: unknown, code: number, message: string): void {
    const id = typeof given === 'string' || typeof given === 'number' ? given : null;
    this.output.write(`${JSON.stringify({ jsonrpc: '2.0', id, error: { code, message } })}\n`);
  }
}
