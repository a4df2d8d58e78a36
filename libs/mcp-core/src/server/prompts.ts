import type { Principal } from '@quarterdeck/auth';
import { AppError, isRecord, unknownName } from '@quarterdeck/base';
import { type CallOptions, readerOf, type ReadTool, type ToolRunner } from './tool-runner.js';

type Arguments = Record<string, string | undefined>;

interface PromptArgument {
  name: string;
  description: string;
  required?: boolean;
  /** For completion. `given` holds the arguments that the user has filled in so far. */
  values?(read: ReadTool, given: Arguments): Promise<string[]>;
}

/** A common job, written out for the model. Clients show it as a slash command. */
export interface Prompt {
  name: string;
  title: string;
  description: string;
  arguments: PromptArgument[];
  /** It is offered only where all of these may run. */
  tools: string[];
  /** A line for each step. Each argument arrives as a JSON string, so the user's text stays apart from ours. */
  steps(quoted: Arguments): (string | false | undefined)[];
}

/** One field of every row of a list tool, as far as its first page goes. */
export async function column(
  read: ReadTool,
  tool: string,
  [list, field]: [string, string],
  args?: Record<string, unknown>,
): Promise<string[]> {
  const data = await read(tool, args);
  const rows: unknown = isRecord(data) && data[list];
  return Array.isArray(rows)
    ? rows.flatMap((row: Record<string, string | string[] | null>) => row[field] ?? [])
    : [];
}

function write(prompt: Prompt, given: Arguments): string {
  const names = prompt.arguments.map(({ name }) => name);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw unknownName('argument', unknown, names, `Accepted: ${names.join(', ') || 'none'}.`);
  const missing = prompt.arguments.find(({ name, required }) => required && !given[name]?.trim());
  if (missing)
    throw new AppError('invalid_input', `${prompt.name} needs ${missing.name}.`, {
      hint: missing.description,
    });
  const quoted = Object.entries(given).flatMap(([name, value]) =>
    value?.trim() ? [[name, JSON.stringify(value.trim())] as const] : [],
  );
  return prompt.steps(Object.fromEntries(quoted)).filter(Boolean).join('\n');
}

export class Prompts {
  constructor(
    private readonly all: readonly Prompt[],
    private readonly runner: ToolRunner,
  ) {}

  offeredTo(principal: Principal): Prompt[] {
    return this.all.filter(({ tools }) => tools.every((tool) => this.runner.allows(tool, principal)));
  }

  /** A prompt's description, and its text with the arguments filled in. */
  get(name: string, given: Arguments, principal: Principal): { description: string; text: string } {
    const offered = this.offeredTo(principal);
    const prompt = offered.find((each) => each.name === name);
    if (prompt) return { description: prompt.description, text: write(prompt, given) };
    const known = offered.map((each) => each.name);
    throw unknownName('prompt', name, known, 'List the prompts for all of them.');
  }

  /** The values that an argument can take. */
  async values(prompt: string, argument: string, given: Arguments, caller: CallOptions): Promise<string[]> {
    const found = this.offeredTo(caller.principal)
      .find(({ name }) => name === prompt)
      ?.arguments.find(({ name }) => name === argument);
    return (await found?.values?.(readerOf(this.runner, caller), given)) ?? [];
  }
}
