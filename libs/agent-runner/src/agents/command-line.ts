export type Command = [string, ...string[]];

const TOKEN = /(\s+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)|([^\s'"\\]+)|(.)/gs;

/** Splits at spaces, honouring quotes and backslashes as a shell does. Nothing is expanded or run. */
export function splitCommand(line: string): string[] {
  const words: string[] = [];
  let isInWord = false;
  for (const [, space, single, double, escaped, plain, stray] of line.matchAll(TOKEN)) {
    if (stray) throw new Error(stray === '\\' ? 'it ends in a backslash' : `a ${stray} is never closed`);
    const part = single ?? double?.replace(/\\(["\\$`])/g, '$1') ?? escaped ?? plain ?? '';
    if (!space) words.push((isInWord ? (words.pop() ?? '') : '') + part);
    isInWord = !space;
  }
  return words;
}

export function toCommand(line: string | readonly string[]): Command {
  const [program, ...args] = typeof line === 'string' ? splitCommand(line) : line;
  if (!program) throw new Error('it names no program');
  if (/^\w+=/.test(program)) throw new Error("variables belong in a profile's env, as no shell reads it");
  return [program, ...args];
}
