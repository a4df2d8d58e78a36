export interface Positional {
  name: string;
  required: boolean;
  variadic: boolean;
  choices?: string[];
}

export type FlagKind = 'switch' | 'value' | 'either';

export interface Help {
  /** The words that the usage line starts with, each with the spellings that it shows. */
  path: string[][];
  positionals: Positional[];
  flags: Record<string, FlagKind>;
  /** The flags of the commands above. */
  inherited: Record<string, FlagKind>;
  subcommands: string[];
}

/** The terms of each section, with their descriptions unwrapped. */
function entriesOf(text: string): { section: string; term: string; description: string }[] {
  let section = '';
  return text
    .replace(/\n {4,}/g, '  ')
    .split('\n')
    .flatMap((line) => {
      if (/^\S.*:$/.test(line)) section = line.slice(0, -1);
      const [, term, description = ''] = /^ {2}(\S.*?)(?: {2,}(.*))?$/.exec(line) ?? [];
      return section && term ? [{ section, term, description }] : [];
    });
}

function flagsOf(entries: { term: string }[]): Help['flags'] {
  const flags = entries.flatMap(({ term }) => {
    const [, names = '', bracket] = /^(-[\w-]+(?:, -[\w-]+)*)(?: ([<[]))?/.exec(term) ?? [];
    const kind: FlagKind = bracket === '<' ? 'value' : bracket === '[' ? 'either' : 'switch';
    return names ? names.split(', ').map((name) => [name, kind] as const) : [];
  });
  return Object.fromEntries(flags);
}

/** Reads what a `--help` text offers, and none of its wording. */
export function parseHelp(text: string): Help {
  const words = /^Usage: (.*)/m.exec(text)?.[1]?.split(' ') ?? [];
  const entries = entriesOf(text);
  const positionals = words
    .filter((word) => /^[<[]/.test(word) && !['[options]', '[command]'].includes(word))
    .map((word): Positional => {
      const name = word.slice(1, -1).replace('...', '');
      const description = entries.find(({ section, term }) => section === 'Arguments' && term === name);
      const choices = /\(choices:\s+([^)]*)\)/.exec(description?.description ?? '')?.[1];
      return {
        name,
        required: word.startsWith('<'),
        variadic: word.includes('...'),
        choices: choices?.match(/"[^"]*"/g)?.map((quoted) => quoted.slice(1, -1)),
      };
    });
  return {
    path: words.filter((word) => /^\w/.test(word)).map((word) => word.split('|')),
    positionals,
    flags: flagsOf(entries.filter(({ section }) => section !== 'Global Options')),
    inherited: flagsOf(entries.filter(({ section }) => section === 'Global Options')),
    subcommands: entries
      .filter(({ section, term }) => section !== 'Arguments' && /^\w/.test(term))
      .map(({ term }) => term.split(/[| ]/)[0]!)
      .filter((name) => name !== 'help'),
  };
}
