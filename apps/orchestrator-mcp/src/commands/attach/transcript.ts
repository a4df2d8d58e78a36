import { clip, type Redactor, stripTerminalEscapes } from '@quarterdeck/base';
import type { SessionEvent } from '@quarterdeck/coordinator-protocol';
import { textOf } from '../../facade/sessions/event-text.js';
import type { Sessions } from '../../facade/sessions/sessions.js';
import type { Display } from './display.js';

const PAGE_SIZE = 500;
const MAX_MESSAGE_LENGTH = 100_000;
const MAX_TOOL_LENGTH = 400;
const ROLES = new Map([
  ['user', 'prompt'],
  ['assistant', 'agent'],
]);

/** Prints a session's events, each once. */
export class Transcript {
  /** The coordinator lists no further events. */
  isCut = false;
  private offset = 0;
  private lastMessage = '';

  constructor(
    private readonly sessionId: string,
    private readonly display: Display,
    private readonly redactor: Redactor,
  ) {}

  /** `liveRequests` are the ids of those that are shown as they open and close, and so need no event. */
  async catchUp(sessions: Sessions, liveRequests: string[], signal: AbortSignal): Promise<void> {
    for (;;) {
      const page = { limit: PAGE_SIZE, offset: this.offset };
      const { events, total, isCut } = await sessions.events(this.sessionId, page, signal);
      for (const event of events) {
        const isShown =
          event.event_type.startsWith('request_') &&
          liveRequests.some((id) => id === event.result_data?.request_id);
        if (!isShown) this.print(event);
        this.offset++;
      }
      if (isCut && !this.isCut)
        this.display.say(`This coordinator lists only a session's first ${total} events.`, 'yellow');
      this.isCut = isCut ?? false;
      if (events.length === 0 || this.offset >= total) return;
    }
  }

  private print(event: SessionEvent): void {
    const { display, redactor } = this;
    // Masked before it is cut, since half a secret would not be recognised.
    const whole = stripTerminalEscapes(textOf(redactor.maskFields(event))).trim();
    const text =
      whole.length > MAX_MESSAGE_LENGTH
        ? `${clip(whole, MAX_MESSAGE_LENGTH)}\n(Cut here. Event ${this.offset} has the rest.)`
        : whole;
    const brief = clip(whole.replace(/\s+/g, ' '), MAX_TOOL_LENGTH);
    const tool = redactor.mask(event.tool_name ?? '', { byShape: true, maxLength: MAX_TOOL_LENGTH });
    switch (event.event_type) {
      case 'run_start':
        this.lastMessage = '';
        return;
      case 'run_completed':
        if (event.error) display.quote('ended', redactor.mask(event.error, { byShape: true }), 'red');
        return;
      case 'message':
        if (event.role === 'assistant') this.lastMessage = whole;
        return display.quote(ROLES.get(event.role ?? '') ?? 'note', text, 'bold');
      case 'result':
        // A result ends with the turn's last message, which has been shown.
        if (whole && !(this.lastMessage && whole.endsWith(this.lastMessage)))
          display.quote('result', text, 'bold');
        return;
      case 'pre_tool':
        return display.quote('tool', `${tool} ${brief}`);
      case 'post_tool':
        if (event.error) display.quote('tool error', `${tool} ${brief}`, 'red');
        else if (event.tool_output !== null && brief) display.quote('output', brief);
        return;
      case 'permission_denied':
        return display.quote('denied', text, 'yellow');
      case 'request_opened':
        return display.quote('asked', event.reason ?? '');
      case 'request_closed':
        return display.quote('settled', event.reason ?? '');
      default:
        return display.quote('event', `${event.event_type} ${brief}`);
    }
  }
}
