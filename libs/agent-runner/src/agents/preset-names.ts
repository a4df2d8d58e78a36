import { clip, nearestNames } from '@quarterdeck/base';
import type { AgentCommand } from '../executor.js';
import { presetOf, PRESETS } from '../presets/index.js';
import type { Preset } from '../presets/preset.js';
import type { Command } from './command-line.js';

const NAMES = PRESETS.map(({ name }) => name);
const MODEL_OPTION = /^(?:-m|--model|--provider)$/;

const fold = (word: string): string =>
  word
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, '-');

/** A preset goes by its name or its title, in any case. */
export function presetNamed(word: string): Preset | undefined {
  return PRESETS.find(({ name, title }) => [name, fold(title)].includes(fold(word)));
}

/** The clause that tells of a word that is no preset's name. */
export function listOfPresets(word: string): string {
  const [nearest] = nearestNames(word, NAMES);
  const guess = nearest ? ` (did you mean ${nearest}?)` : '';
  return `"${clip(word, 40)}" is no preset${guess}. The presets are ${NAMES.join(', ')}`;
}

export function requirePreset(word: string): Preset {
  const preset = presetNamed(word);
  if (!preset) throw new Error(listOfPresets(word));
  return preset;
}

/** The presets of a line that holds only names. Undefined for a command line. */
export function presetsListedIn(line: string): Preset[] | undefined {
  const parts = line
    .split(/[,;]/)
    .map((part) => part.trim())
    .filter(Boolean);
  const words = parts.flatMap((part) => (presetNamed(part) ? part : part.split(/\s+/)));
  // Single words between commas are no command, so one that names no preset is misspelt.
  const isList = line.includes(',') && parts.every((part) => /^[\w-]+$/.test(part));
  if (words.length === 0 || !(isList || words.every(presetNamed))) return undefined;
  return [...new Set(words.map(requirePreset))];
}

/**
 * Turns a preset's name into its command, and gives its program the arguments that make it speak ACP.
 * A path is left alone: it may be a wrapper that adds them itself.
 */
export function completeCommand(command: Command): Command {
  const [program, ...args] = command;
  const named = presetNamed(command.join(' '));
  if (named) return named.command;
  const preset = PRESETS.find(({ command: [own] }) => own === program);
  return preset && !args.some((word) => /acp$|acp=/.test(word)) ? [...preset.command, ...args] : command;
}

/** The preset whose program the command starts. A model may be named like one, and does not count. */
export function recognise([program, ...args]: Command): Preset | undefined {
  const words = args.filter(
    (word, index) => !/^--(?:model|provider)=/.test(word) && !MODEL_OPTION.test(args[index - 1] ?? ''),
  );
  return presetOf({ command: [program, ...words] });
}

/** What to do about an agent whose program is not found. */
export function adviceOnMissingProgram(agent: Pick<AgentCommand, 'command' | 'preset'>): string {
  const [program, ...args] = agent.command;
  const preset = presetOf(agent);
  if (preset?.command[0] === program)
    return `Install ${preset.title} with \`${preset.install}\`, or give the program's full path.`;
  const advice = 'Install it, or give its full path.';
  if (preset) return `${advice} Or name the preset ${preset.name}, after \`${preset.install}\`.`;
  return args.length > 0 || program.includes('/') ? advice : `${advice} And ${listOfPresets(program)}.`;
}
