import type { ToolReply } from '@quarterdeck/boards/model';

const MAX_LINES = 20;
const MAX_LINE_LENGTH = 500;

/** What the person has changed in a view, which the model would otherwise not learn. */
export class ChangeLog {
  private lines: string[] = [];

  /** Gives the text for the model. It holds the earlier changes too, since each update replaces the last. */
  add(tool: string, args: object, { status, message }: ToolReply<unknown>): string {
    const cut = (text: string): string => [...text].slice(0, MAX_LINE_LENGTH).join('');
    const line = `- ${tool} ${cut(JSON.stringify(args))}: ${status}: ${cut(message)}`;
    // A merge is asked about again and again until it ends.
    if (line !== this.lines.at(-1)) this.lines = [...this.lines, line].slice(-MAX_LINES);
    return ['The user made these calls in the view, so its first result is out of date:', ...this.lines].join(
      '\n',
    );
  }
}
