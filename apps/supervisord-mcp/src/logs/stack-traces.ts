export interface StackTrace {
  /** The indexes of its first and last line. */
  first: number;
  last: number;
  /** The line that names the exception. */
  summary: string;
}

const PYTHON_START = /Traceback \(most recent call last\):$/;
const GO_START = /^(?:panic|fatal error): /;
const GO_BODY = /^(?:$|\s|goroutine \d|\[signal |created by |[\w./*()-]+\(.*\)$)/;
/** A frame of Node, Java, .NET or Ruby. The exception stands on the line before the first. */
const FRAME = /^\s+(?:at \S|from \S+:\d+)/;
const AMONG_FRAMES = /^(?:\s+(?:at \S|from \S+:\d+|\.\.\. \d+ |Suppressed: )|Caused by: )/;

/** The stack traces among these lines, in order. One that the last line cuts short ends there. */
export function stackTracesIn(lines: string[]): StackTrace[] {
  const traces: StackTrace[] = [];
  const lastOfRun = (from: number, shape: RegExp): number => {
    let last = from;
    while (last + 1 < lines.length && shape.test(lines[last + 1]!)) last++;
    return last;
  };
  for (let index = 0; index < lines.length; index++) {
    const line = lines[index]!;
    let last: number;
    if (PYTHON_START.test(line)) last = Math.min(lastOfRun(index, /^\s/) + 1, lines.length - 1);
    else if (GO_START.test(line)) last = lastOfRun(index, GO_BODY);
    else if (!FRAME.test(line) && FRAME.test(lines[index + 1] ?? '')) last = lastOfRun(index, AMONG_FRAMES);
    else continue;
    traces.push({ first: index, last, summary: (PYTHON_START.test(line) ? lines[last]! : line).trim() });
    index = last;
  }
  return traces;
}
