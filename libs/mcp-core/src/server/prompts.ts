import type { Server } from '@modelcontextprotocol/server';
import { ToolError } from '../errors.js';
import { isRecord } from '../json.js';
import { unknownName } from '../text/nearest.js';
import { explained } from './resource-handlers.js';
import { readerOf, type ReadTool } from './resources.js';
import type { Runtime } from './runtime.js';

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

function offeredBy<Services>({ definition, catalogue }: Runtime<Services>): Prompt[] {
  return (definition.prompts ?? []).filter(({ tools }) =>
    tools.every((tool) => !catalogue.refusalOf(catalogue.find(tool))),
  );
}

export async function promptValues<Services>(
  runtime: Runtime<Services>,
  { prompt, argument, given }: { prompt: string; argument: string; given: Arguments },
  signal: AbortSignal,
): Promise<string[]> {
  const found = offeredBy(runtime)
    .find(({ name }) => name === prompt)
    ?.arguments.find(({ name }) => name === argument);
  return (await found?.values?.(readerOf(runtime, signal), given)) ?? [];
}

function write(prompt: Prompt, given: Arguments): string {
  const names = prompt.arguments.map(({ name }) => name);
  const unknown = Object.keys(given).find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw unknownName('argument', unknown, names, `Accepted: ${names.join(', ') || 'none'}.`);
  const missing = prompt.arguments.find(({ name, required }) => required && !given[name]?.trim());
  if (missing)
    throw new ToolError('invalid_input', `${prompt.name} needs ${missing.name}.`, {
      hint: missing.description,
    });
  const quoted = Object.entries(given).flatMap(([name, value]) =>
    value?.trim() ? [[name, JSON.stringify(value.trim())] as const] : [],
  );
  return prompt.steps(Object.fromEntries(quoted)).filter(Boolean).join('\n');
}

export function addPromptHandlers<Services>(server: Server, runtime: Runtime<Services>): void {
  server.setRequestHandler('prompts/list', () => ({
    prompts: offeredBy(runtime).map(({ name, title, description, arguments: all }) => ({
      name,
      title,
      description,
      arguments: all.map(({ name, description, required = false }) => ({ name, description, required })),
    })),
  }));
  server.setRequestHandler('prompts/get', ({ params }) =>
    explained(runtime, () => {
      const offered = offeredBy(runtime);
      const prompt = offered.find(({ name }) => name === params.name);
      if (!prompt)
        throw unknownName(
          'prompt',
          params.name,
          offered.map(({ name }) => name),
          'List the prompts for all of them.',
        );
      const text = write(prompt, params.arguments ?? {});
      return {
        description: prompt.description,
        messages: [{ role: 'user' as const, content: { type: 'text' as const, text } }],
      };
    }),
  );
}
