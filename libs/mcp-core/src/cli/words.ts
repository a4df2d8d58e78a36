export const dashed = (name: string): string => name.replaceAll('_', '-');

export const shellWord = (word: string): string =>
  /^[\w:.,@%+=/-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

function flagFor(name: string, value: unknown): string {
  if (typeof value === 'boolean') return `--${value ? '' : 'no-'}${dashed(name)}`;
  const isNumbers = Array.isArray(value) && value.every((item) => typeof item === 'number');
  const text = typeof value === 'string' ? value : isNumbers ? value.join() : JSON.stringify(value);
  // A value that begins with a dash would be read as a flag, and zsh expands one that begins with =.
  return `--${dashed(name)}${/^[-=]/.test(text) ? '=' : ' '}${shellWord(text)}`;
}

/** A tool call as a line for a shell. */
export function commandFor(server: string, tool: string, args: Record<string, unknown>): string {
  return [server, dashed(tool), ...Object.entries(args).map(([name, value]) => flagFor(name, value))].join(
    ' ',
  );
}
