import { type Environment, isSecretName, mapStrings } from '@quarterdeck/base';
import { type Blueprint, type JsonObject, RUNNER_PLACEHOLDER } from '@quarterdeck/coordinator-protocol';

/** What is known when a run is created. */
export interface RunValues {
  params: JsonObject;
  scope: JsonObject;
  runtime: { session_id: string; run_id: string };
}

export const FACADE_URL = '${runner.orchestrator_mcp_url}';
const PLACEHOLDER = /\$\{([^${}\s]+)\}/g;
const PLACEHOLDER_OR_DOLLAR = /\$\{([^${}\s]+)\}|\$/g;
const VARIABLE_OR_DOLLAR = /\$\{env\.([^${}\s]+)\}|\$\$/g;
const RUNNER_PLACEHOLDER_OR_DOLLAR = new RegExp(`${RUNNER_PLACEHOLDER.source}|\\$`, 'g');
const ESCAPE_OR_RUNNER_PLACEHOLDER = new RegExp(`(\\$\\$|${RUNNER_PLACEHOLDER.source})`);

export const asText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));

function valueOf(name: string, values: RunValues): string | undefined {
  if (name === 'AGENT_SESSION_ID') return values.runtime.session_id;
  const [, source, key = ''] = /^(params|scope|runtime)\.(.+)$/.exec(name) ?? [];
  const known: JsonObject = source ? values[source as keyof RunValues] : {};
  return Object.hasOwn(known, key) && known[key] !== null ? asText(known[key]) : undefined;
}

/** Whether the text asks for a parameter or scope value that this run does not have. */
export function lacksValue(text: string, values: RunValues): boolean {
  return [...text.matchAll(PLACEHOLDER)].some(
    ([, name = '']) => /^(params|scope)\./.test(name) && valueOf(name, values) === undefined,
  );
}

/** Fills a text that `fillEnvironment` will not read. */
export function fillValues(text: string, values: RunValues): string {
  return text.replace(PLACEHOLDER, (placeholder, name: string) => valueOf(name, values) ?? placeholder);
}

/**
 * Fills a text for storing until `fillEnvironment` finishes it. Every `$` that does not open one of the
 * author's own placeholders is doubled, so callers' values cannot form an `${env.K}`, alone or together.
 */
export function prepareText(
  text: string,
  values: RunValues,
  encode: (value: string, offset: number) => string = (value) => value,
): string {
  return text.replace(PLACEHOLDER_OR_DOLLAR, (match, name: string | undefined, offset: number) => {
    if (name === undefined) return '$$';
    if (name === 'AGENT_ORCHESTRATOR_MCP_URL') return FACADE_URL;
    const value = valueOf(name, values);
    return value === undefined ? match : encode(value, offset).split('$').join('$$');
  });
}

/**
 * The blueprint that `planRun` resolved, as its runner gets it. Only the prompt and the MCP servers are
 * read: other fields may have come from a runner, which must not be able to ask for a variable.
 */
export function fillEnvironment(blueprint: Blueprint, env: Environment): Blueprint {
  const fill = (text: string): string =>
    text.replace(VARIABLE_OR_DOLLAR, (match, name: string | undefined) => {
      const value = name !== undefined && Object.hasOwn(env, name) ? env[name] : undefined;
      // A variable is the operator's text, so a runner's placeholder in it counts.
      return value?.replace(RUNNER_PLACEHOLDER_OR_DOLLAR, (part) => (part === '$' ? '$$' : part)) ?? match;
    });
  const { system_prompt, mcp_servers } = blueprint;
  const templates = mapStrings(
    { ...(system_prompt && { system_prompt }), ...(mcp_servers && { mcp_servers }) },
    fill,
  );
  const literals: string[] = [];
  const plain = mapStrings(templates, (template) =>
    mapLiterals(template, (literal) => {
      literals.push(literal);
      return literal.replace(RUNNER_PLACEHOLDER, breakFacadeName);
    }),
  );
  const isAmbiguous = literals.some((literal) => literal.search(RUNNER_PLACEHOLDER) >= 0);
  return { ...blueprint, ...plain, ...(isAmbiguous && { templates }) };
}

/** Unescapes and changes the text between the placeholders that are left for the runner. */
function mapLiterals(template: string, change: (literal: string) => string): string {
  let [result, literal] = ['', ''];
  for (const [index, part] of template.split(ESCAPE_OR_RUNNER_PLACEHOLDER).entries()) {
    if (index % 2 === 0) literal += part;
    else if (part === '$$') literal += '$';
    else [result, literal] = [result + change(literal) + part, ''];
  }
  return result + change(literal);
}

/** A runner that reads no templates would hand a caller's text the facade, so a space breaks its name. */
const breakFacadeName = (name: string): string =>
  name === '${AGENT_SESSION_ID}' ? name : `$ ${name.slice(1)}`;

/** The values that `fillEnvironment` takes from variables named like keys. Only the coordinator knows those names. */
export function filledSecrets({ system_prompt, mcp_servers }: Blueprint, env: Environment): string[] {
  const uses = JSON.stringify([system_prompt, mcp_servers]).matchAll(VARIABLE_OR_DOLLAR);
  const names = new Set([...uses].map(([, name = '']) => name));
  return [...names].filter(isSecretName).flatMap((name) => env[name] ?? []);
}
