import type { Tool } from '@modelcontextprotocol/sdk/types.js';
import { clip, nearestNames, type Settings } from '@quarterdeck/base';
import * as z from 'zod';
import { takesArgument } from '../servers/takes-argument.js';
import { SETTINGS } from '../settings.js';
import type { ServerCatalogue } from './catalogue.js';
import { ITEM_FIELDS, placeholderProblems, placeholdersIn } from './placeholders.js';
import type { Rule, ToolCall } from './rule.js';
import { secretProblem } from './webhook.js';

type Problems = (string | false)[];

function unknown(what: string, name: string, known: string[]): string {
  const nearest = nearestNames(name, known, 3);
  return `no ${what} is named "${clip(name, 60)}"${nearest.length > 0 ? ` (nearest: ${nearest.join(', ')})` : ''}`;
}

function argumentProblem({ name: tool, inputSchema }: Tool, name: string, value: unknown): string | false {
  const { properties = {} } = inputSchema;
  if (!Object.hasOwn(properties, name)) return unknown(`argument of ${tool}`, name, Object.keys(properties));
  if (name === 'project_dir' && !/^[/~]/.test(String(value))) return 'project_dir must begin with / or ~';
  if (placeholdersIn(value).length > 0) return false;
  const issue = z.fromJSONSchema(properties[name] as z.core.JSONSchema.JSONSchema).safeParse(value).error
    ?.issues[0];
  return issue !== undefined && `${name} of ${tool}: ${issue.message}`;
}

function callProblems(call: ToolCall, servers: ServerCatalogue[], mustRead: boolean): Problems {
  const tools = servers.flatMap((server) => server.tools);
  const tool = tools.find(({ name }) => name === call.tool);
  const names = tools.map(({ name }) => name);
  if (!tool) return [unknown(call.server ? `tool of ${call.server}` : 'tool', call.tool, names)];
  const given = call.arguments;
  const hasNoTask = takesArgument(tool, 'prompt') && !('prompt' in given || 'parameters' in given);
  return [
    mustRead && !tool.annotations?.readOnlyHint && `${tool.name} changes things, so it cannot be in read`,
    ...Object.entries(given).map(([name, value]) => argumentProblem(tool, name, value)),
    ...(tool.inputSchema.required ?? []).map((name) => !(name in given) && `${tool.name} needs ${name}`),
    hasNoTask && `${tool.name} needs prompt`,
  ];
}

function kindProblems(wanted: string[], servers: ServerCatalogue[]): Problems {
  const kinds = servers.flatMap((server) => server.kinds);
  return wanted.map(
    (kind) => !kinds.includes(kind) && `the kind "${clip(kind, 60)}" is none of ${kinds.join(', ')}`,
  );
}

function problemsOf(rule: Rule, catalogue: ServerCatalogue[], settings: Settings): Problems {
  const { when, read, call, webhook } = rule;
  const listed = settings.get(SETTINGS.listedServers).map(({ name }) => name);
  /** Another's server has no manifest, so its names are first tried when the rule fires. */
  const on = (server: string | undefined, check: (servers: ServerCatalogue[]) => Problems): Problems => {
    const servers = catalogue.filter(({ name }) => name === (server ?? name));
    if (server === undefined || servers.length > 0) return check(servers);
    return [
      !listed.includes(server) &&
        unknown('server', server, [...catalogue.map(({ name }) => name), ...listed]),
    ];
  };
  const readNames = Object.keys(read);
  return [
    ...on(when.server, (servers) => kindProblems(when.kind, servers)),
    ...readNames.map((name) => ITEM_FIELDS.includes(name) && `read.${name} hides the item's ${name}`),
    ...Object.values(read).flatMap((each) => [
      ...on(each.server, (servers) => callProblems(each, servers, true)),
      ...placeholderProblems(each.arguments, ITEM_FIELDS),
    ]),
    ...(call ? on(call.server, (servers) => callProblems(call, servers, false)) : []),
    ...placeholderProblems(call?.arguments ?? {}, [...ITEM_FIELDS, ...readNames]),
    ...(webhook ? secretProblem(webhook, settings) : []),
  ];
}

/** All that would keep these rules from working, as far as that can be known before one fires. */
export function ruleProblems(rules: Rule[], catalogue: ServerCatalogue[], settings: Settings): string[] {
  return rules.flatMap((rule, index) => {
    const isTwin = rules.findIndex(({ name }) => name === rule.name) < index;
    return [isTwin && 'an earlier rule has this name', ...problemsOf(rule, catalogue, settings)]
      .filter((problem) => problem !== false)
      .map((problem) => `${rule.name}: ${problem}`);
  });
}
