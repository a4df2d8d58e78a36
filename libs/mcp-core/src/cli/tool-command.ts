import { type Command, Option } from 'commander';
import type { Tool } from '../tools/define-tool.js';
import { branchesOf, inputSchemaOf, type JsonSchema } from '../tools/schemas.js';

const dashed = (name: string): string => name.replaceAll('_', '-');
const allows = (schema: JsonSchema, type: string): boolean =>
  branchesOf(schema).some((branch) => branch.type === type);

function helpFor(schema: JsonSchema): string {
  const choices = branchesOf(schema).flatMap((branch) => branch.enum ?? branch.items?.enum ?? []);
  return [
    schema.description,
    choices.length > 0 && `One of: ${choices.join(', ')}.`,
    allows(schema, 'object') && 'As JSON.',
    allows(schema, 'array') && 'May be repeated.',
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

/** Adds a verb made from the tool's definition. Values stay text: the runtime coerces and checks them. */
export function addToolCommand<Services>(
  program: Command,
  tool: Tool<Services>,
  run: (args: Record<string, unknown>, flags: { json?: boolean; follow?: boolean }) => Promise<void>,
): void {
  const { properties, required = [] } = inputSchemaOf(tool);
  const positional = tool.cli?.positional ?? required;
  const command = program
    .command(dashed(tool.name))
    .aliases([...(tool.cli?.aliases ?? []), ...(tool.name.includes('_') ? [tool.name] : [])])
    .summary(tool.title)
    .description(tool.description)
    .helpGroup('Tools:');
  for (const name of positional) {
    const isRest = name === positional.at(-1) && allows(properties[name]!, 'array');
    command.argument(`[${dashed(name)}${isRest ? '...' : ''}]`, helpFor(properties[name]!));
  }
  const attributes = Object.entries(properties).map(([name, schema]) => {
    const options = optionsFor(name, schema);
    for (const option of options) command.addOption(positional.includes(name) ? option.hideHelp() : option);
    return [name, options[0].attributeName()] as const;
  });

  if (tool.cli?.follows) command.option('-f, --follow', 'Keep printing what is new, until Ctrl+C.');
  command.option('--json', 'Print the whole result as JSON.').action(() => {
    const args: Record<string, unknown> = {};
    for (const [name, attribute] of attributes) {
      const given = [command.processedArgs[positional.indexOf(name)], command.getOptionValue(attribute)]
        .flat()
        .filter((value) => value !== undefined);
      if (given.length > 1 && !allows(properties[name]!, 'array'))
        command.error(`error: ${dashed(name)} is given twice`);
      if (given.length > 0) args[name] = given.length === 1 ? given[0] : given;
    }
    return run(args, command.opts());
  });
}
