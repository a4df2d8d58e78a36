import type { ToolListing } from '@quarterdeck/mcp-core';
import { Ajv2020 } from 'ajv/dist/2020.js';

const HINTS = ['readOnlyHint', 'destructiveHint', 'idempotentHint', 'openWorldHint'] as const;
const ajv = new Ajv2020({ strict: false });

/** What Claude Code, Claude Desktop, Cursor, VS Code, Codex or Gemini CLI would refuse or cut in a tool. */
export function portabilityProblems(server: string, tool: ToolListing): string[] {
  const schemaProblems = (['inputSchema', 'outputSchema'] as const).flatMap((key) => {
    const schema = tool[key];
    return [
      schema.type !== 'object' && `${key} is no object`,
      ['oneOf', 'anyOf', 'allOf'].some((word) => word in schema) && `${key} is a union`,
      /"\$(ref|schema)":/.test(JSON.stringify(schema)) && `${key} has $ref or $schema`,
      ajv.validateSchema(schema) !== true && `${key} is no valid JSON Schema`,
    ];
  });
  return [
    !/^[a-z0-9_]{1,35}$/.test(tool.name) && 'the name is not 1 to 35 of a-z, 0-9 and _',
    server.length + tool.name.length >= 60 && "the server's name and the tool's are too long together",
    (!tool.description || Buffer.byteLength(tool.description) > 2048) &&
      'the description is empty or over 2 KB',
    HINTS.some((hint) => typeof tool.annotations[hint] !== 'boolean') && 'an annotation is missing',
    ...schemaProblems,
  ].flatMap((problem) => (problem ? [`${tool.name}: ${problem}`] : []));
}
