import { connectTo } from '@quarterdeck/contract-suite';
import { meaningOf, type Schema } from './alternatives.js';
import { byName, changeLosses, listLosses, namedLosses } from './named.js';
import { inputLosses, resultLosses } from './schemas.js';

interface Tool {
  input: Schema;
  output: Schema;
  hints: Record<string, boolean>;
}

export interface McpOffer {
  tools: Record<string, Tool>;
  /** Each prompt's arguments, as the schema of an object. */
  prompts: Record<string, Schema>;
  /** Addresses and address templates. */
  resources: string[];
  /** Such as `resources.subscribe`. */
  capabilities: string[];
}

/** What a real client is told by the server at that address. */
export async function readMcp(url: string, token: string): Promise<McpOffer> {
  const { client, close } = await connectTo(url, { headers: { authorization: `Bearer ${token}` } });
  try {
    const capabilities = client.getServerCapabilities() ?? {};
    const { tools } = await client.listTools();
    const prompts = capabilities.prompts ? (await client.listPrompts()).prompts : [];
    const fixed = capabilities.resources ? (await client.listResources()).resources : [];
    const templates = capabilities.resources ? (await client.listResourceTemplates()).resourceTemplates : [];
    return {
      tools: byName([...tools], ({ inputSchema, outputSchema = {}, annotations = {} }) => ({
        input: meaningOf(inputSchema as Schema),
        output: meaningOf(outputSchema as Schema),
        hints: Object.fromEntries(
          Object.entries(annotations).filter(([name]) => name.endsWith('Hint')),
        ) as Tool['hints'],
      })),
      prompts: byName([...prompts], ({ arguments: all = [] }) => ({
        type: 'object',
        properties: byName(all, () => ({})),
        required: all.filter(({ required }) => required).map(({ name }) => name),
      })),
      resources: [
        ...fixed.map(({ uri }) => uri),
        // A template may gain query parameters.
        ...templates.map(({ uriTemplate }) => uriTemplate.replace(/{\?.*}$/, '')),
      ],
      capabilities: Object.entries(capabilities).flatMap(([name, parts]) => [
        name,
        ...Object.entries(parts as object).flatMap(([part, isOn]) => (isOn ? [`${name}.${part}`] : [])),
      ]),
    };
  } finally {
    await close();
  }
}

export const mcpLosses = (before: McpOffer, now: McpOffer): string[] => [
  ...namedLosses('tool', before.tools, now.tools, (at, old, today) => [
    ...inputLosses(`${at}: arguments`, old.input, today.input),
    ...resultLosses(`${at}: result`, old.output, today.output),
    // Read-only mode and clients' approvals go by these.
    ...Object.keys(old.hints).flatMap((hint) =>
      changeLosses(`${at}: ${hint}`, old.hints[hint], today.hints[hint]),
    ),
  ]),
  ...namedLosses('prompt', before.prompts, now.prompts, inputLosses),
  ...listLosses('resource', before.resources, now.resources),
  ...listLosses('capability', before.capabilities, now.capabilities),
];
