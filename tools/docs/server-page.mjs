import { code, page, prose, table } from './markdown.mjs';
import { inputTable, resultTable } from './schema-tables.mjs';

/** @import { Schema } from './schema-tables.mjs' */

/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} title
 * @property {string} description
 * @property {Schema} inputSchema
 * @property {Schema} [outputSchema]
 * @property {{readOnlyHint?: boolean, destructiveHint?: boolean, idempotentHint?: boolean}} annotations
 * @property {boolean} listed
 *
 * @typedef {{name: string, description: string, arguments: string[]}} Prompt
 * @typedef {{name: string, description: string, flag?: string, default?: string, secret?: boolean}} Setting
 * @typedef {{name: string, description: string, default_port: number, settings: Setting[], tools: Tool[], prompts?: Prompt[]}} Manifest
 */

/** @param {Tool} tool */
function effectOf({ annotations }) {
  if (annotations.readOnlyHint) return 'reads';
  return `changes${annotations.destructiveHint ? ', destructive' : ''}${annotations.idempotentHint ? ', idempotent' : ''}`;
}

/** @param {Tool} tool */
function toolSection(tool) {
  const results = resultTable(tool.outputSchema?.properties?.data ?? {});
  return [
    `### ${tool.name}`,
    prose(tool.description),
    ...(tool.listed ? [] : ['This tool is not in the list that clients get by default.']),
    inputTable(tool.inputSchema, 'Argument') ?? 'No arguments.',
    ...(results ? [results] : []),
  ];
}

/**
 * @param {Tool[]} tools
 * @param {number} port
 */
function toolsPart(tools, port) {
  return [
    `With \`--http\` it listens on port ${port} by default.`,
    '## Tools',
    'Every result is `{success, status, message, data?, error?}`. The result fields below are those of `data`.',
    table(
      ['Tool', 'Purpose', 'Effect'],
      tools.map((tool) => [`[${code(tool.name)}](#${tool.name})`, prose(tool.title), effectOf(tool)]),
    ),
    ...tools.flatMap(toolSection),
  ];
}

/**
 * A server's reference page, in Markdown.
 * @param {Manifest} manifest
 */
export function serverPage({ name, description, default_port, settings, tools, prompts }) {
  return page(`${name} reference`, [
    prose(description),
    ...(tools.length > 0 ? toolsPart(tools, default_port) : []),
    ...(prompts
      ? [
          '## Prompts',
          table(
            ['Prompt', 'Arguments', 'Purpose'],
            prompts.map((prompt) => [
              code(prompt.name),
              prompt.arguments.map(code).join(', '),
              prose(prompt.description),
            ]),
          ),
        ]
      : []),
    '## Settings',
    'A flag wins over the environment, and the environment over the `.env` file.',
    table(
      ['Variable', 'Flag', 'Default', 'Description'],
      settings.map((setting) => [
        `${code(setting.name)}${setting.secret ? ' (secret)' : ''}`,
        setting.flag ? code(setting.flag) : '',
        setting.default ? code(setting.default) : '',
        prose(setting.description),
      ]),
    ),
  ]);
}
