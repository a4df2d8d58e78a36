import { isRecord, shellWord } from '@quarterdeck/base';
import type { Tool } from '../tools/define-tool.js';
import type { Envelope, ResultRow } from '../tools/outcome.js';
import { branchesOf, inputSchemaOf } from '../tools/schemas.js';
import { rowsOf } from './rows.js';
import { allows, positionalsOf } from './tool-command.js';
import { dashed } from './words.js';

/**
 * Rewords what was written for a model, which calls tools, for a person, who runs commands. `row` is the
 * target that the text is about, if there are several.
 */
export type Reword = (text: string, row?: object) => string;

type AnyTool = Pick<Tool<never>, 'name' | 'input' | 'cli'>;
type Groups = Record<string, string | undefined>;

/** A name counts only where it stands alone, and not in a path or a longer name. */
const [START, END] = [String.raw`(?<![\w/.:=-])`, String.raw`(?![\w/-]|\.\w)`];
/** From the first double quote to the last, since a title may hold quotes itself. Then names and commands. */
const QUOTED = /"[^]*"|(?<!\w)'[^']*'(?!\w)|`[^`]*`/g;
/** The fields of `data` that hold our own sentences. Every other text in it is taken for somebody else's. */
const OWN_FIELDS = ['message', 'hint', 'next_step', 'note'];
/** The message of such an error may go on in a program's or an agent's words, with nothing to mark them. */
const QUOTING_CODES: unknown[] = ['upstream', 'conflict'];
const RUN: Groups = { C: 'Run ', c: 'run ' };

const anyOf = (words: unknown[]): string =>
  `(?:${words.map((word) => String(word).replace(/\W/g, '\\$&')).join('|') || '(?!)'})`;

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value.trim()];
  if (typeof value !== 'object' || value === null) return [];
  return Object.entries(value).flatMap(([field, item]) => (OWN_FIELDS.includes(field) ? [] : textsIn(item)));
}

/** Replaces each match, unless it begins in quotes or lies within one of the `foreign` texts. */
function replaceOwn(
  text: string,
  pattern: string,
  foreign: string[],
  by: (groups: Groups) => string,
): string {
  const quotes = [...text.matchAll(QUOTED)];
  let end = 0;
  let result = '';
  for (const { 0: match, index, groups = {} } of text.matchAll(new RegExp(pattern, 'g'))) {
    const isQuoted = quotes.some((quote) => quote.index < index && index < quote.index + quote[0].length);
    const isForeign = foreign.some((other) => {
      const start = text.lastIndexOf(other, index);
      return start >= 0 && start + other.length >= index + match.length;
    });
    if (isQuoted || isForeign) continue;
    result += text.slice(end, index) + by(groups);
    end = index + match.length;
  }
  return result + text.slice(end);
}

/** How a tool's arguments appear in a sentence, such as `stderr=true` or `offset 100`, and as flags. */
function argumentsOf(tool: AnyTool) {
  const { properties } = inputSchemaOf(tool);
  const names = Object.keys(properties);
  const choicesOf = (name: string): unknown[] =>
    branchesOf(properties[name]!).flatMap((type) => type.enum ?? []);
  const choice = anyOf(names.flatMap(choicesOf));
  const item = String.raw`(${anyOf(names)})${END}(?:(?:: |=)(true|false)| (\d+|${choice})\b| "(${choice})")?`;
  const entry = String.raw`${item}(?: \(required\))?`;
  return {
    names,
    choice,
    list: `${entry}(?:(?:,? (?:or|and)|,) ${entry})*`,
    nameWithChoice: (word: string) => names.find((name) => choicesOf(name).includes(word)),
    /** In a command to be copied, a flag that needs a value gets a placeholder. */
    asFlags: (list: string, isCommand = false): string =>
      list.replace(
        new RegExp(item, 'g'),
        (_, name: string, truth?: string, bare?: string, quoted?: string) => {
          const placeholder = isCommand && !allows(properties[name]!, 'boolean') && name.split('_').at(-1);
          return [
            `--${truth === 'false' ? 'no-' : ''}${dashed(name)}`,
            bare ?? quoted ?? (placeholder && placeholder.toUpperCase()),
          ]
            .filter(Boolean)
            .join(' ');
        },
      ),
  };
}

/** What the first of `facts` that knows it gives for the tool's first positional argument. */
function targetsFor(tool: AnyTool, facts: unknown[]): string[] {
  const [argument] = positionalsOf(tool);
  // A command that needs more than its target cannot be written out anyway.
  if (!argument || inputSchemaOf(tool).required?.some((name) => name !== argument)) return [];
  const singular = argument.replace(/s$/, '');
  const fields = [singular, `${singular}s`, singular.split('_').at(-1)!];
  const found = facts.filter(isRecord).flatMap((record) => fields.flatMap((field) => [record[field] ?? []]));
  const targets = found.map((value) => [value].flat().map(String)).find(({ length }) => length > 0) ?? [];
  const takesSeveral = tool.cli?.several ?? singular !== argument;
  const isTypable = targets.every((target) => /^[^-\s]\S{0,99}$/.test(target));
  return isTypable && (targets.length === 1 || (takesSeveral && targets.length <= 10)) ? targets : [];
}

/** A command without the `host` of the call or row at hand would be refused, or be about other machines. */
function hostFor(tool: AnyTool, facts: unknown[]): string | undefined {
  if (!inputSchemaOf(tool).properties.host) return undefined;
  return facts
    .map((fact) => isRecord(fact) && fact.host)
    .find((host): host is string => typeof host === 'string' && host !== '');
}

/**
 * The rewording for one reply. It goes by the tools' definitions, and leaves alone what is in quotes, what also
 * stands in the call's arguments or data, and the message of an error that may quote a program.
 */
export function rewordingFor(
  server: { name: string; tools: readonly AnyTool[] },
  called: AnyTool,
  args: Record<string, unknown>,
  envelope: Envelope,
): Reword {
  const rows = rowsOf(envelope);
  const quotingPrograms = (rows.length > 0 ? rows : [envelope]).filter(({ error }) =>
    QUOTING_CODES.includes(error?.code),
  );
  const foreign = [...textsIn([args, envelope.data]), ...quotingPrograms.map(({ message }) => message)];
  const own = argumentsOf(called);

  const withCommand = (text: string, tool: AnyTool, facts: unknown[]): string => {
    const { list, choice, nameWithChoice, asFlags } = argumentsOf(tool);
    const targets = targetsFor(tool, facts);
    const host = hostFor(tool, facts);
    // In "read the daemon's log with get_logs" the tool is meant for something else than the target at hand.
    const pattern =
      String.raw`(?:\b(?<call>[Cc])all |(?<aside>(?<!\b(?:it|on|again|Wait|Continue)) with ))?` +
      `${START}${tool.name}${END}(?<again> again)?` +
      `(?: for (?:'(?<named>[^']+)'|${anyOf(targets)}${END}|(?<chosen>${choice})${END}))?` +
      String.raw`(?: with (?<after>${list})| \((?<inBrackets>${list})\))?`;
    return replaceOwn(text, pattern, foreign, (groups) => {
      const { call, aside = '', again = '', named, chosen, after, inBrackets } = groups;
      const flags = after ?? inBrackets;
      const run = call ? RUN[call] : aside;
      if (call && again && tool === called) return `${run}it again${flags ? ` with ${asFlags(flags)}` : ''}`;
      const words = [
        server.name,
        dashed(tool.name),
        ...(named ? [named] : aside ? [] : targets).map(shellWord),
        chosen && `--${dashed(nameWithChoice(chosen)!)} ${chosen}`,
        flags && asFlags(flags, true).replace(/(,? (or|and)|,) --/g, ' --'),
        host && !flags?.includes('host') && `--host ${shellWord(host)}`,
      ];
      return `${run}\`${words.filter(Boolean).join(' ')}\`${again}`;
    });
  };

  return (original, row) => {
    // A name that was not found is of no use in another command.
    const { error } = rows.length > 0 && row ? (row as Partial<ResultRow>) : envelope;
    const facts = error?.code === 'not_found' ? [] : [row, envelope.data, args];
    let text = original;
    for (const tool of server.tools)
      if (tool.name.includes('_') && text.includes(tool.name)) text = withCommand(text, tool, facts);
    const introduced = String.raw`\b(?<lead>(?:[Pp]ass|Give(?: either)?|Use|again with|Accepted:) )(?<flags>${own.list})`;
    const unmistakable = `${anyOf(own.names)}(?:: |=)(?:true|false)|${anyOf(own.names.filter((name) => name.includes('_')))}`;
    for (const pattern of [introduced, `${START}(?<flags>${unmistakable})${END}`])
      text = replaceOwn(text, pattern, foreign, ({ lead = '', flags = '' }) => lead + own.asFlags(flags));
    const again = String.raw`\b(?<call>[Cc])all again\b`;
    return replaceOwn(text, again, foreign, ({ call = '' }) => `${RUN[call]}it again`);
  };
}
