import { clip, nearestNames, type Settings } from '@quarterdeck/base';
import { takesArgument } from '../chat/offered-tools.js';
import { KNOWN_SERVERS } from '../servers/servers.js';
import type { Catalogue } from './catalogue.js';
import { ITEM_FIELDS, placeholderProblems } from './placeholders.js';
import type { Rule, ToolCall } from './rule.js';
import { secretProblem } from './webhook.js';

function unknown(what: string, name: string, known: string[]): string {
  const nearest = nearestNames(name, known, 3);
  return `no ${what} is named "${clip(name, 60)}"${nearest.length > 0 ? ` (nearest: ${nearest.join(', ')})` : ''}`;
}

/** Another's server has no manifest, so its names are first tried when the rule fires. */
const isForeign = (server: string | undefined): boolean =>
  server !== undefined && !KNOWN_SERVERS.includes(server);

function callProblems(call: ToolCall, { tools }: Catalogue, mustRead: boolean): string[] {
  if (isForeign(call.server)) return [];
  const tool = tools.find(({ name }) => name === call.tool);
  if (!tool)
    return [
      unknown(
        'tool',
        call.tool,
        tools.map(({ name }) => name),
      ),
    ];
  const { properties = {}, required = [] } = tool.inputSchema;
  const folder = call.arguments.project_dir;
  return [
    mustRead && !tool.annotations?.readOnlyHint && `${tool.name} changes things, so it cannot be in read`,
    ...Object.keys(call.arguments).map(
      (name) =>
        !takesArgument(tool, name) && unknown(`argument of ${tool.name}`, name, Object.keys(properties)),
    ),
    ...required.map((name) => !(name in call.arguments) && `${tool.name} needs ${name}`),
    typeof folder === 'string' && !/^[/~]/.test(folder) && 'project_dir must begin with / or ~',
  ].filter((problem) => problem !== false);
}

function problemsOf(rule: Rule, catalogue: Catalogue, settings: Settings): string[] {
  const { when, read, call, webhook } = rule;
  const { kinds } = catalogue;
  const readNames = Object.keys(read);
  const unknownKinds = isForeign(when.server) ? [] : when.kind.filter((kind) => !kinds.includes(kind));
  return [
    ...unknownKinds.map((kind) => `the kind "${clip(kind, 60)}" is none of ${kinds.join(', ')}`),
    ...readNames
      .filter((name) => ITEM_FIELDS.includes(name))
      .map((name) => `read.${name} hides the item's ${name}`),
    ...Object.values(read).flatMap((each) => [
      ...callProblems(each, catalogue, true),
      ...placeholderProblems(each.arguments, ITEM_FIELDS),
    ]),
    ...(call ? callProblems(call, catalogue, false) : []),
    ...placeholderProblems(call?.arguments ?? {}, [...ITEM_FIELDS, ...readNames]),
    ...((webhook && secretProblem(webhook, settings)) ?? []),
  ];
}

/** All that would keep these rules from working, as far as that can be known before one fires. */
export function ruleProblems(rules: Rule[], catalogue: Catalogue, settings: Settings): string[] {
  return rules.flatMap((rule, index) => {
    const isTwin = rules.findIndex(({ name }) => name === rule.name) < index;
    const problems = [
      ...(isTwin ? ['an earlier rule has this name'] : []),
      ...problemsOf(rule, catalogue, settings),
    ];
    return problems.map((problem) => `${rule.name}: ${problem}`);
  });
}
