import { BoundedText } from './bounded-text.js';

/** An agent's messages, put together from chunks. */
export class Answer {
  private lastWhole = '';
  private hasCutMessage = false;
  private all: BoundedText;
  private current: BoundedText;
  private currentId: string | undefined;

  constructor(
    private readonly mask: (text: string) => string,
    private readonly onMessage: (text: string) => void,
  ) {
    this.all = new BoundedText(mask);
    this.current = new BoundedText(mask);
  }

  /** The whole messages, with a blank line between them. */
  get text(): string {
    return this.all.toString();
  }

  get isCut(): boolean {
    return this.all.isCut || this.hasCutMessage;
  }

  get isEmpty(): boolean {
    return this.all.length === 0 && this.lastMessage === '';
  }

  /** It may still grow, as text can come after the end of a turn. */
  get lastMessage(): string {
    const text = this.current.toString();
    return text.trim() ? text : this.lastWhole;
  }

  /** What follows answers a new prompt. */
  beginReply(): void {
    this.endMessage();
    this.lastWhole = '';
  }

  add(text: string, messageId: string | undefined): void {
    if (messageId && messageId !== this.currentId) this.endMessage();
    this.currentId = messageId ?? this.currentId;
    this.current.append(text);
  }

  dropMessage(): void {
    this.current = new BoundedText(this.mask);
  }

  endMessage(): void {
    const message = this.current;
    this.currentId = undefined;
    if (message.length === 0) return;
    this.dropMessage();
    const text = message.toString();
    if (!text.trim()) return;
    this.hasCutMessage ||= message.isCut;
    if (this.all.length > 0) this.all.append('\n\n');
    this.all.append((this.lastWhole = text));
    this.onMessage(text);
  }

  /** Forgets the messages so far. */
  startOver(): void {
    this.endMessage();
    this.all = new BoundedText(this.mask);
    this.hasCutMessage = false;
  }
}
