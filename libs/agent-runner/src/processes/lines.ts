/** @limit One message of an agent. A larger update is skipped with a warning, and any other fails the turn. */
export const MAX_LINE_BYTES = 32 * 1024 * 1024;
const NEWLINE = 0x0a;
const SHOWN_BYTES = 300;

export interface LineHandlers {
  onLine(line: string): void;
  /** Called once for a line past the limit, with its beginning. The rest of it is skipped. */
  onTooLong(beginning: string): void;
}

/** Splits bytes into lines. Node's readline would hold a line of any length. */
export class LineSplitter {
  private parts: Buffer[] = [];
  private length = 0;

  constructor(
    private readonly handlers: LineHandlers,
    private readonly maxBytes = MAX_LINE_BYTES,
  ) {}

  push(chunk: Buffer): void {
    let start = 0;
    for (let end; (end = chunk.indexOf(NEWLINE, start)) !== -1; start = end + 1) {
      this.add(chunk.subarray(start, end));
      this.endLine();
    }
    if (start < chunk.length) this.add(chunk.subarray(start));
  }

  /** The line that has not ended yet. */
  get unfinished(): string {
    return Buffer.concat(this.parts).toString();
  }

  endLine(): void {
    const { parts } = this;
    [this.parts, this.length] = [[], 0];
    if (parts[0]) this.handlers.onLine((parts.length === 1 ? parts[0] : Buffer.concat(parts)).toString());
  }

  private add(part: Buffer): void {
    if (this.length > this.maxBytes) return;
    this.parts.push(part);
    if ((this.length += part.length) <= this.maxBytes) return;
    const beginning = Buffer.concat(this.parts, Math.min(SHOWN_BYTES, this.length)).toString();
    this.parts = [];
    this.handlers.onTooLong(beginning);
  }
}
