import { shellWord } from '@quarterdeck/base';

export const dashed = (name: string): string => name.replaceAll('_', '-');

function flagFor(name: string, value: unknown): string {
  if (typeof value === 'boolean') return `--${value ? '' : 'no-'}${dashed(name)}`;
  const isNumbers = Array.isArray(value) && value.every((item) => typeof item === 'number');
  const text = typeof value === 'string' ? value : isNumbers ? value.join() : JSON.stringify(value);
  // A value that begins with a dash would be read as a flag.
  return `--${dashed(name)}${text.startsWith('-') ? '=' : ' '}${shellWord(text)}`;
}

/** A tool call as a line for a shell. */
export function commandFor(server: string, tool: string, args: Record<string, unknown>): string {
  return [server, dashed(tool), ...Object.entries(args).map(([name, value]) => flagFor(name, value))].join(
    ' ',
  );
}
