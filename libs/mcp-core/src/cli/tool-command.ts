import { isRecord, parseJson, splitAtCommas } from '@quarterdeck/base';
import { type Command, Option } from 'commander';
import type { Tool } from '../tools/define-tool.js';
import { branchesOf, inputSchemaOf, type JsonSchema } from '../tools/schemas.js';
import { dashed } from './words.js';

/** What a command line asks for. */
export interface ToolRequest {
  tool: string;
  args: Record<string, unknown>;
  /** Set if the tool is to be called once for each of several values of an argument. */
  each?: { argument: string; targets: string[] };
}

export const allows = (schema: JsonSchema, type: string): boolean =>
  branchesOf(schema).some((branch) => branch.type === type);

export const positionalsOf = (tool: Pick<Tool<never>, 'input' | 'cli'>): string[] =>
  tool.cli?.positional ?? inputSchemaOf(tool).required ?? [];

const aliasesOf = ({ name, cli }: Pick<Tool<never>, 'name' | 'cli'>): string[] => [
  ...(cli?.aliases ?? []),
  ...(name.includes('_') ? [name] : []),
];

export const verbsOf = (tool: Pick<Tool<never>, 'name' | 'cli'>): string[] => [
  dashed(tool.name),
  ...aliasesOf(tool),
  ...Object.keys(tool.cli?.shortcuts ?? {}),
];

function helpFor(schema: JsonSchema): string {
  const choices = branchesOf(schema).flatMap((branch) => branch.enum ?? branch.items?.enum ?? []);
  return [
    schema.description,
    choices.length > 0 && `One of: ${choices.join(', ')}.`,
    allows(schema, 'object') && 'As JSON.',
    allows(schema, 'array') && 'May be repeated.',
    branchesOf(schema).some(({ items }) => items && !allows(items, 'object')) && 'Commas separate items.',
    schema.default !== undefined && `Default: ${JSON.stringify(schema.default)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

function optionsFor(name: string, schema: JsonSchema): [Option, ...Option[]] {
  const flag = dashed(name);
  if (allows(schema, 'boolean')) {
    return [
      new Option(`--${flag}`, helpFor(schema)),
      new Option(`--no-${flag}`).hideHelp(schema.default !== true),
    ];
  }
  const option = new Option(`--${flag} <value>`, helpFor(schema));
  return [
    allows(schema, 'array')
      ? option.argParser((value, earlier?: string[]) => [...(earlier ?? []), value])
      : option,
  ];
}

/** The items that one value of a list stands for: those of a JSON list as they are, else its parts between commas. */
function itemsOf(value: string): unknown[] {
  const json = parseJson(value);
  return Array.isArray(json) ? json : isRecord(json) ? [value] : splitAtCommas(value);
}

/** `given` has the values of each argument, from its position and its flag alike. */
function requestOf<Services>(tool: Tool<Services>, given: Map<string, unknown[]>): ToolRequest {
  const { several, withoutTarget } = tool.cli ?? {};
  const { properties } = inputSchemaOf(tool);
  const [first = '', last = ''] = [positionalsOf(tool)[0], positionalsOf(tool).at(-1)];
  const words = (given.get(last) ?? []).map(String);
  let each: ToolRequest['each'];
  if (typeof several === 'object' && words.flatMap(splitAtCommas).length > 1) {
    given.set(several.list, [...words, ...(given.get(several.list) ?? [])]);
    given.delete(last);
  } else if (words.length > 1 && several === 'words') given.set(last, [words.join(' ')]);
  else if (words.length > 1 && several === 'each') {
    each = { argument: last, targets: [...new Set(words)] };
    given.delete(last);
  }
  // As from `apply "$UNSET"`. Taken as absent it would mean all targets, so it stays an item, which is refused.
  if (words.length === 1 && words[0] === '' && allows(properties[last]!, 'array')) given.set(last, [['']]);
  const args = Object.fromEntries(
    [...given].map(([name, values]) => [
      name,
      values.length > 1 && allows(properties[name]!, 'array')
        ? values.map(String).flatMap(itemsOf)
        : values[0],
    ]),
  );
  return { tool: withoutTarget && !each && !given.has(first) ? withoutTarget : tool.name, args, each };
}

/** Whether the words follow each other in the command line, with at most `--` between them. */
function standTogether(words: unknown[], line: string[]): boolean {
  const joined = (items: unknown[]): string => `\0${items.filter((item) => item !== '--').join('\0')}\0`;
  return joined(line).includes(joined(words));
}

type Run = (request: ToolRequest, flags: { json?: boolean; follow?: boolean }) => Promise<void>;

/** Adds the verbs made from the tool's definition. */
export function addToolCommand<Services>(program: Command, tool: Tool<Services>, run: Run): void {
  const command = program
    .command(dashed(tool.name))
    .aliases(aliasesOf(tool))
    .summary(tool.title)
    .description(tool.description);
  takeArguments(command, tool, Object.keys(inputSchemaOf(tool).properties), run);
  for (const [verb, { summary, arguments: fixed, keeps }] of Object.entries(tool.cli?.shortcuts ?? {})) {
    takeArguments(
      program.command(verb).description(summary),
      tool,
      [...positionalsOf(tool), ...keeps],
      (request, flags) => run({ ...request, args: { ...request.args, ...fixed } }, flags),
    );
  }
}

/** Makes a verb take these arguments of a tool. Values stay text: the runtime coerces and checks them. */
function takeArguments<Services>(command: Command, tool: Tool<Services>, names: string[], run: Run): void {
  const { properties } = inputSchemaOf(tool);
  const positional = positionalsOf(tool);
  command.helpGroup('Tools:');
  for (const name of positional) {
    const isRest = name === positional.at(-1) && (tool.cli?.several ?? allows(properties[name]!, 'array'));
    command.argument(`[${dashed(name)}${isRest ? '...' : ''}]`, helpFor(properties[name]!));
  }
  const attributes = names.map((name) => {
    const options = optionsFor(name, properties[name]!);
    for (const option of options) command.addOption(positional.includes(name) ? option.hideHelp() : option);
    return [name, options[0].attributeName()] as const;
  });

  if (tool.cli?.follows) command.option('-f, --follow', 'Keep printing what is new, until Ctrl+C.');
  command.option('--json', 'Print the whole result as JSON.').action(() => {
    const valuesOf = (value: unknown): unknown[] => (value === undefined ? [] : [value].flat());
    const given = new Map<string, unknown[]>();
    for (const [name, attribute] of attributes) {
      const placed = valuesOf(command.processedArgs[positional.indexOf(name)]);
      const flagged = valuesOf(command.getOptionValue(attribute));
      if (placed.length > 0 && flagged.length > 0 && !allows(properties[name]!, 'array'))
        command.error(`error: ${dashed(name)} is given twice`);
      if (placed.length + flagged.length > 0) given.set(name, [...placed, ...flagged]);
    }
    // Taken for one more target, the word in `--force false` would leave the flag on.
    const words = valuesOf(command.processedArgs[positional.length - 1]);
    const hasSwitch = [...given.values()].some(([value]) => typeof value === 'boolean');
    if (
      hasSwitch &&
      tool.cli?.several &&
      words.length > 1 &&
      words.some((word) => /^(true|false)$/i.test(String(word)))
    )
      command.error('error: a flag such as --x takes no true or false. Write --x or --no-x.');
    // In `add Call Al --due-date friday 5pm`, the 5pm is no part of the title.
    if (tool.cli?.several === 'words' && words.length > 1 && !standTogether(words, command.parent!.args))
      command.error(
        `error: '${String(words.at(-1))}' stands apart from the other words. Put a flag's value in quotes if it has spaces.`,
      );
    return run(requestOf(tool, given), command.opts());
  });
}
