import { type Redactor, withControlsVisible } from '@quarterdeck/base';
import { type Paint, paintFor, screenOf, type Terminal } from '@quarterdeck/terminal';
import wrapAnsi from 'wrap-ansi';

export type Style = Parameters<Paint>[0];

const LABEL_WIDTH = 10;
const BAR = ' │ ';

/**
 * The output of `attach`. Each line of anyone else's text stands behind a bar, and only our own lines begin
 * without one, so an agent cannot pose as a prompt.
 */
export class Display {
  constructor(
    private readonly terminal: Pick<Terminal, 'stdout' | 'env'>,
    private readonly redactor: Redactor,
    private readonly abovePrompt: (write: () => void) => void,
  ) {}

  /** A line of our own. */
  say(text: string, style: Style = 'bold'): void {
    const line = withControlsVisible(this.redactor.mask(text)).replace(/\s+/g, ' ');
    this.write(paintFor(this.terminal.stdout, this.terminal.env)(style, line));
  }

  /** Text that an agent may have written or influenced, under a label of ours. */
  quote(label: string, text: string, style: Style = 'dim'): void {
    const { stdout, env } = this.terminal;
    const paint = paintFor(stdout, env);
    const safe = withControlsVisible(this.redactor.mask(text).replaceAll('\r\n', '\n').trimEnd());
    const screen = screenOf(stdout, env);
    // A line that the terminal wrapped by itself would go on at the margin, without its bar.
    const room = screen && Math.max(10, screen.width - LABEL_WIDTH - BAR.length - 1);
    const fitted = room ? wrapAnsi(safe.replaceAll('\t', '    '), room, { hard: true, trim: false }) : safe;
    const lines = fitted
      .split('\n')
      .map((line, index) => paint(style, (index === 0 ? label : '').padEnd(LABEL_WIDTH) + BAR) + line);
    this.write(lines.join('\n'));
  }

  private write(text: string): void {
    this.abovePrompt(() => this.terminal.stdout.write(`${text}\n`));
  }
}
