import {
  API_ADDITIONS,
  CoordinatorError,
  JOB_RESULTS,
  Preparation,
  Run,
  Session,
} from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';
import { builtInBlueprints } from './src/blueprints/built-in.js';
import {
  AgentFile,
  CapabilityFile,
  NAME_RULE,
  ScriptFile,
  Server,
  ServerEntry,
} from './src/blueprints/formats.js';
import { statusesByReason } from './src/http/error-reply.js';
import { type Route, ROUTE_RULES } from './src/http/routes.js';

const code = (text: string): string => `\`${text}\``;

const fields = (heading: string, schema: z.ZodType, intro?: string): object => ({
  heading,
  intro,
  schema: z.toJSONSchema(schema, { io: 'input' }),
});

const whoMay = ({ scope, agents, runners }: Route): string =>
  [scope ? code(scope) : 'any token', runners && code('runner'), scope && agents && "a run's token"]
    .filter(Boolean)
    .join(', ');

/** A body of several kinds gets a table for each. */
function bodySections(name: string, body: z.ZodType): object[] {
  if (!(body instanceof z.ZodDiscriminatedUnion)) return [fields(`${name}: body`, body)];
  const kinds = body.options as z.ZodObject<{ kind: z.ZodLiteral<string> }>[];
  return kinds.map((kind) => fields(`${name}: body for ${kind.shape.kind.value}`, kind));
}

const routes = Object.entries(ROUTE_RULES);

export default [
  {
    file: 'coordinator-api.md',
    title: "The coordinator's HTTP API",
    sections: [
      {
        heading: 'Routes',
        intro:
          'Send `Authorization: Bearer TOKEN` or `?api_key=TOKEN`. `admin` opens every route, and `write` includes `read`.',
        table: {
          headings: ['Route', 'Who may', 'Does'],
          rows: routes.map(([name, route]) => [code(name), whoMay(route), route.does]),
        },
      },
      {
        heading: 'API levels',
        intro:
          'Replies name the level in `X-Quarterdeck-Api-Level`, and a runner registers its `api_level`. Without either it is 1.',
        table: {
          headings: ['Level', 'Brought'],
          rows: API_ADDITIONS.map((additions, index) => [String(index + 1), additions]),
        },
      },
      fields(
        'Errors',
        CoordinatorError,
        "A failure has upstream's `detail`, and beside it `error` with these fields.",
      ),
      {
        heading: 'Statuses by reason',
        table: {
          headings: ['Reason', 'Status'],
          rows: statusesByReason().map(([reason, status]) => [code(reason), String(status)]),
        },
      },
      ...routes.flatMap(([name, { query, body }]) => [
        ...(query ? [fields(`${name}: query`, query)] : []),
        ...(body ? bodySections(name, body) : []),
      ]),
      fields('A session in a reply', Session),
      fields('A run in a reply', Run),
      ...Object.entries(JOB_RESULTS).map(([kind, result]) => fields(`The result of the job ${kind}`, result)),
    ],
  },
  {
    file: 'blueprints.md',
    title: 'Blueprint files',
    sections: [
      fields(
        'agent.json',
        AgentFile,
        `${NAME_RULE} Other keys are ignored, unless they look like these misspelt.`,
      ),
      fields(
        'agent.json, for a worktree',
        Preparation,
        "These are defaults for the call's arguments. A value that does not fit is ignored, with a warning.",
      ),
      fields(
        'agent.mcp.json and capability.mcp.json',
        Server,
        '`mcpServers` maps names to servers, each with one of `ref`, `url` and `command`.',
      ),
      fields('mcp-server.json', ServerEntry),
      fields(
        'capability.json',
        CapabilityFile,
        "A `capability.text.md` beside it follows the agent's prompt, and a `capability.mcp.json` adds servers.",
      ),
      fields(
        'script.json',
        ScriptFile,
        'A script runs in the project folder, without a shell. A JSON object on its stdout becomes `result_data`.',
      ),
      {
        heading: 'Built-in blueprints',
        intro: 'They serve while the agents folder holds no blueprint.',
        table: {
          headings: ['Name', 'Does'],
          rows: builtInBlueprints().map(({ name, description }) => [code(name), description]),
        },
      },
    ],
  },
];
