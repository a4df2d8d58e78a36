export interface StackTrace {
  /** The indexes of its first and last line. */
  first: number;
  last: number;
  /** The line that names the exception; of a Python chain, the last one. */
  summary: string;
}

const PYTHON_HEADER = 'Traceback (most recent call last):';
/** A syntax error has no header. */
const PYTHON_FRAME = /^ {2}File ".*", line \d/;
const PYTHON_LINK = /^(?:During handling of the above exception|The above exception was the direct cause)/;
const GO_START = /^(?:panic|fatal error): |^.{0,40}http: panic serving /;
const GO_BODY = /^(?:$|\s|goroutine \d|\[signal |created by |runtime stack:|[\w./*()[\]-]+\(.*\)$)/;
/** A frame of Node, Java, .NET or Ruby. The exception stands before the first. */
const FRAME = /^\s+(?:at \S|from \S+:\d+)/;
/** Node prints an error's fields and its cause in braces, and where an unhandled one was emitted. */
const AMONG_FRAMES = /^(?:\s+\S|Caused by: |Emitted 'error' event |\}$)/;
const EXCEPTION = /^(?:Exception in thread |[\w.$]*(?:Error|Exception)(?: \[\w+\])?:)/;
const MAX_MESSAGE_LINES = 10;

/** The stack traces among these lines, in order. One that the last line cuts short ends there. */
export function stackTracesIn(lines: string[]): StackTrace[] {
  const traces: StackTrace[] = [];
  for (let index = 0; index < lines.length; index++) {
    const free = (traces.at(-1)?.last ?? -1) + 1;
    const trace = pythonTrace(lines, index) ?? goTrace(lines, index) ?? framesAfter(lines, index, free);
    if (!trace) continue;
    traces.push(trace);
    index = trace.last;
  }
  return traces;
}

function lastOfRun(lines: string[], from: number, shape: RegExp): number {
  let last = from;
  while (last + 1 < lines.length && shape.test(lines[last + 1]!)) last++;
  return last;
}

function pythonTrace(lines: string[], first: number): StackTrace | undefined {
  const line = lines[first]!;
  if (!line.endsWith(PYTHON_HEADER) && !PYTHON_FRAME.test(line)) return undefined;
  const lastIndented = lastOfRun(lines, first, /^\s/);
  if (line.includes('+ Exception Group ')) {
    const summary = lines.slice(first, lastIndented).find((text) => /^ {2}\| \S/.test(text)) ?? line;
    return { first, last: lastIndented, summary: summary.replace(/^[\s|+]+/, '') };
  }
  const last = Math.min(lastIndented + 1, lines.length - 1);
  // The exception's message may have further lines before the link to the next one.
  const below = lines.slice(last + 1, last + 1 + MAX_MESSAGE_LINES);
  const link = below.findIndex((text) => PYTHON_LINK.test(text) || text.endsWith(PYTHON_HEADER));
  const isChained = PYTHON_LINK.test(below[link] ?? '') && last + link + 3 < lines.length;
  const next = isChained ? pythonTrace(lines, last + link + 3) : undefined;
  return next ? { ...next, first } : { first, last, summary: lines[last]!.trim() };
}

function goTrace(lines: string[], first: number): StackTrace | undefined {
  if (!GO_START.test(lines[first]!)) return undefined;
  let last = lastOfRun(lines, first, GO_BODY);
  while (lines[last] === '') last--;
  return { first, last, summary: lines[first]!.trim() };
}

/** A message of several lines begins further up, but not above `free`. */
function framesAfter(lines: string[], index: number, free: number): StackTrace | undefined {
  if (!FRAME.test(lines[index + 1] ?? '') || FRAME.test(lines[index]!)) return undefined;
  const top = /Error|Exception/.test(lines[index]!) ? index : Math.max(free, index - MAX_MESSAGE_LINES);
  const named = lines.slice(top, index).findLastIndex((text) => EXCEPTION.test(text));
  const first = named < 0 ? index : top + named;
  return { first, last: lastOfRun(lines, index, AMONG_FRAMES), summary: lines[first]!.trim() };
}
