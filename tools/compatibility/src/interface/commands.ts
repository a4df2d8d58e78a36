import type { Build } from '../build.js';
import { type FlagKind, type Help, parseHelp, type Positional } from './help.js';
import { listLosses } from './named.js';

export interface Command extends Pick<Help, 'positionals' | 'flags'> {
  aliases: string[];
}

/** What a bin prints for a command line, on either stream. */
export type Terminal = (args: string[]) => Promise<string>;

export const terminalOf =
  (build: Build, bin: string): Terminal =>
  async (args) => {
    const { stdout, stderr } = await build.run(bin, args);
    return stdout + stderr;
  };

/** Undefined for an unknown command, which gets the help of the one above it. */
async function helpFor(terminal: Terminal, words: string[]): Promise<Help | undefined> {
  const help = parseHelp(await terminal([...words, '--help']));
  return help.path.length === words.length + 1 ? help : undefined;
}

/** A command and all below it, by their words. The bin itself has the key `''`. */
export async function readCommands(
  terminal: Terminal,
  words: string[] = [],
): Promise<Record<string, Command>> {
  const help = await helpFor(terminal, words);
  if (!help) throw new Error(`"${words.join(' ')}" is listed as a command, but has no help.`);
  const aliases = help.path.at(-1)!.slice(1);
  // A tool's verb also answers to the tool's own name, which the help may leave out.
  const toolName = words.at(-1)?.replaceAll('-', '_');
  if (toolName?.includes('_') && !aliases.includes(toolName))
    if (await helpFor(terminal, [...words.slice(0, -1), toolName])) aliases.push(toolName);
  const commands = { [words.join(' ')]: { aliases, positionals: help.positionals, flags: help.flags } };
  for (const name of help.subcommands)
    Object.assign(commands, await readCommands(terminal, [...words, name]));
  return commands;
}

/** The parser names the first flag that it does not know, and runs nothing. */
export async function takesFlag(
  terminal: Terminal,
  words: string[],
  flag: string,
  kind: FlagKind,
): Promise<boolean> {
  const unknown = '--unheard-of';
  const given = kind === 'switch' ? [flag] : flag.startsWith('--') ? [`${flag}=1`] : [flag, '1'];
  // With `--help` as the last word instead, an unknown flag would go unreported.
  return (await terminal([...words, ...given, unknown, `${unknown}-too`])).includes(`'${unknown}'`);
}

function positionalLosses(at: string, before: Positional[], now: Positional[]): string[] {
  const losses = before.flatMap((old, place) => {
    const today = now[place];
    if (!today) return [`${at}: the argument ${old.name} is gone`];
    const hasMoved = today.name !== old.name && now.some(({ name }) => name === old.name);
    return [
      ...(hasMoved ? [`${at}: the argument ${old.name} has moved`] : []),
      ...(old.variadic && !today.variadic ? [`${at}: ${old.name} no longer takes several values`] : []),
      ...(old.choices && today.choices ? listLosses(`${at}: the choice`, old.choices, today.choices) : []),
    ];
  });
  const required = now.filter((today, place) => today.required && !before[place]?.required);
  return [...losses, ...required.map(({ name }) => `${at}: the argument ${name} is now required`)];
}

/** What the help does not show may only be hidden, so it is tried before it counts as gone. */
export async function commandLosses(terminal: Terminal, line: string, before: Command): Promise<string[]> {
  const at = line || 'the bin';
  const words = line.split(' ').filter(Boolean);
  const spelt = (name: string): string[] => [...words.slice(0, -1), name];
  // Asking by the last alias, which the help seldom shows, saves a process.
  const lastAlias = before.aliases.at(-1);
  const byAlias = lastAlias === undefined ? undefined : await helpFor(terminal, spelt(lastAlias));
  const help = byAlias ?? (await helpFor(terminal, words));
  if (!help) return [`${at} is gone`];

  const losses = positionalLosses(at, before.positionals, help.positionals);
  const shown = help.path.at(-1)!;
  for (const name of [...words.slice(-1), ...before.aliases]) {
    if (shown.includes(name) || (byAlias && name === lastAlias)) continue;
    const other = await helpFor(terminal, spelt(name));
    if (other?.path.at(-1)?.[0] !== shown[0]) losses.push(`${at}: the name ${name} is gone`);
  }
  for (const [flag, kind] of Object.entries(before.flags)) {
    const today = help.flags[flag] ?? help.inherited[flag];
    if (today === kind || today === 'either') continue;
    if (today) losses.push(`${at}: ${flag} is now a ${today} flag`);
    else if (!(await takesFlag(terminal, words, flag, kind))) losses.push(`${at}: ${flag} is gone`);
  }
  return losses;
}
