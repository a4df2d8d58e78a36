/**
 * More than this does not fit in a report.
 * @limit The characters of an agent's answer. A longer one loses its middle, with a warning.
 */
const WHOLE_LIMIT = 3_400_000;
/**
 * The conclusion is usually at the end.
 * @limit The characters that are kept at each end of an answer that is too long.
 */
const KEPT = 200_000;
/** Masked with each end and then dropped, so that no secret is cut in two. */
const MARGIN = 10_000;

/** A growing text that takes bounded memory: past a limit, its middle is left out. */
export class BoundedText {
  length = 0;
  private head: string | undefined;
  private parts: string[] = [];
  private partsLength = 0;

  constructor(private readonly mask: (text: string) => string) {}

  get isCut(): boolean {
    return this.head !== undefined;
  }

  append(text: string): void {
    this.length += text.length;
    this.parts.push(text);
    this.partsLength += text.length;
    if (this.partsLength <= (this.isCut ? 4 * KEPT : WHOLE_LIMIT)) return;
    const all = this.parts.join('');
    this.head ??= this.mask(all.slice(0, KEPT + MARGIN)).slice(0, -MARGIN);
    this.parts = [all.slice(-KEPT - MARGIN)];
    this.partsLength = KEPT + MARGIN;
  }

  toString(): string {
    const rest = this.parts.join('');
    if (this.head === undefined) return rest;
    const tail = this.mask(rest.slice(-KEPT - MARGIN)).slice(MARGIN);
    return `${this.head}\n[the middle of ${this.length} characters is left out]\n${tail}`;
  }
}
