import readline from 'node:readline';
import { PassThrough, type Readable, Writable } from 'node:stream';
import type { Terminal } from '@quarterdeck/terminal';

/** Where a person's answers come from. */
export interface Input {
  readonly isTerminal: boolean;
  /** No further line will come. */
  readonly hasEnded: boolean;
  /** The next line, or undefined at the input's end. Ask once at a time. */
  ask(prompt: string): Promise<string | undefined>;
  /** Gives up on the line that was asked for. Its promise may never settle. */
  withdraw(): void;
  /** Runs a write to the screen without mixing it into the prompt. */
  abovePrompt(write: () => void): void;
  close(): void;
}

type Keyboard = Readable & { isTTY?: boolean; setRawMode?(isRaw: boolean): unknown };

const [CTRL_C, CTRL_D] = ['\x03', '\x04'];

/** Lines of a pipe or file. Each waits there until a request needs it. */
class PipedInput implements Input {
  readonly isTerminal = false;
  hasEnded = false;
  private readonly reader: readline.Interface;
  private readonly lines: AsyncIterator<string, undefined>;
  private next: Promise<string | undefined> | undefined;
  private asker: ((line: string | undefined) => void) | undefined;

  constructor(
    stdin: Readable,
    private readonly say: (prompt: string) => void,
  ) {
    this.reader = readline.createInterface({ input: stdin, crlfDelay: Infinity });
    this.lines = this.reader[Symbol.asyncIterator]();
  }

  ask(prompt: string): Promise<string | undefined> {
    this.say(prompt);
    // A line that was awaited for a withdrawn prompt goes to this one.
    this.next ??= this.lines.next().then(
      ({ value }) => value,
      () => undefined,
    );
    return new Promise((resolve) => {
      this.asker = resolve;
      void this.next?.then((line) => {
        if (line === undefined) this.hasEnded = true;
        if (this.asker !== resolve) return;
        this.next = undefined;
        resolve(line);
      });
    });
  }

  withdraw(): void {
    this.asker = undefined;
  }

  abovePrompt(write: () => void): void {
    write();
  }

  close(): void {
    this.reader.close();
  }
}

/**
 * A keyboard, of which only the keys pressed while a prompt shows count. It is read in raw mode throughout,
 * or the terminal would hold back half a line and hand it to the next prompt.
 */
class TypedInput implements Input {
  readonly isTerminal = true;
  hasEnded = false;
  private open: { keys: PassThrough; editor: readline.Interface } | undefined;
  private readonly output: Writable;

  constructor(
    private readonly keyboard: Keyboard,
    screen: Terminal['stdout'],
    private readonly interrupt: () => void,
  ) {
    this.output = new Writable({
      decodeStrings: false,
      write(text: string, _encoding, done) {
        screen.write(text);
        done();
      },
    });
    Object.defineProperty(this.output, 'columns', { get: () => screen.columns });
    keyboard.setRawMode?.(true);
    keyboard.on('data', this.onKeys).on('end', this.onEnd).on('error', this.onEnd);
  }

  ask(prompt: string): Promise<string | undefined> {
    const keys = new PassThrough();
    const editor = readline.createInterface({ input: keys, output: this.output, terminal: true, prompt });
    this.open = { keys, editor };
    editor.prompt();
    return new Promise((resolve) => {
      // Suspending would hand the terminal back in the wrong mode.
      editor.on('SIGTSTP', () => undefined);
      editor.once('line', (line) => {
        this.open = undefined;
        editor.close();
        resolve(line);
      });
      editor.once('close', () => {
        if (this.open?.editor !== editor) return;
        this.close();
        resolve(undefined);
      });
    });
  }

  withdraw(): void {
    const editor = this.open?.editor;
    this.erasePrompt();
    this.open = undefined;
    editor?.close();
  }

  abovePrompt(write: () => void): void {
    const rows = this.erasePrompt();
    write();
    // The editor moves up by the rows that it believes it has drawn.
    if (rows > 0) this.output.write('\n'.repeat(rows));
    this.open?.editor.prompt(true);
  }

  close(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    this.withdraw();
    this.keyboard.off('data', this.onKeys).pause();
    this.keyboard.setRawMode?.(false);
  }

  /** Gives how many rows the cursor went up. */
  private erasePrompt(): number {
    if (!this.open) return 0;
    const { rows } = this.open.editor.getCursorPos();
    readline.moveCursor(this.output, 0, -rows);
    readline.cursorTo(this.output, 0);
    readline.clearScreenDown(this.output);
    return rows;
  }

  private readonly onKeys = (keys: Buffer | string): void => {
    if (keys.includes(CTRL_C)) this.interrupt();
    else if (this.open) this.open.keys.write(keys);
    else if (keys.includes(CTRL_D)) this.close();
  };

  private readonly onEnd = (): void => {
    this.open?.editor.close();
    this.close();
  };
}

/** In raw mode Ctrl+C is a key and no signal, so it calls `interrupt`. */
export function openInput({ stdin, stdout, stderr }: Terminal, interrupt: () => void): Input {
  if ((stdin as Keyboard).isTTY) return new TypedInput(stdin, stdout.isTTY ? stdout : stderr, interrupt);
  return new PipedInput(stdin, (prompt) => stdout.write(`${prompt.trimEnd()}\n`));
}
