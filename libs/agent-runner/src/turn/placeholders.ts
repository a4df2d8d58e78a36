import { isRecord, mapStrings } from '@quarterdeck/base';
import {
  type Blueprint,
  type ClaimedRun,
  type JsonObject,
  RUNNER_PLACEHOLDER,
  type Templates,
} from '@quarterdeck/coordinator-protocol';

/** How one run reaches the runner's facade. */
export interface FacadeAccess {
  url: string;
  sessionId: string;
  token: string;
}

const SESSION_ID = '${AGENT_SESSION_ID}';
const PLACEHOLDER_OR_DOLLAR = new RegExp(`${RUNNER_PLACEHOLDER.source}|\\$`, 'g');
const PLACEHOLDER_OR_ESCAPE = new RegExp(`${RUNNER_PLACEHOLDER.source}|\\$\\$`, 'g');

/** Without templates of its own, every placeholder in a blueprint is its author's. */
export function templatesOf(blueprint: Blueprint): Templates {
  return blueprint.templates ?? mapStrings(fillableOf(blueprint), (text) => toTemplate(text, []));
}

export function fill<T>(template: T, { url, sessionId }: FacadeAccess): T {
  return mapStrings(template, (text) =>
    text.replace(PLACEHOLDER_OR_ESCAPE, (match) =>
      match === '$$' ? '$' : match === SESSION_ID ? sessionId : url,
    ),
  );
}

export function opensWithFacade(template: unknown): boolean {
  return (
    typeof template === 'string' &&
    template.search(RUNNER_PLACEHOLDER) === 0 &&
    !template.startsWith(SESSION_ID)
  );
}

/**
 * Older coordinators, and upstream's, put a caller's values into the blueprint unmarked. A placeholder is then
 * taken as text if it begins inside a copy of one of them.
 */
export function withGuessedTemplates(run: ClaimedRun): ClaimedRun {
  const blueprint = run.resolved_agent_blueprint;
  if (!blueprint || blueprint.templates) return run;
  const values: string[] = [];
  const collect = (text: string): string => (text.includes('${') && values.push(text), text);
  mapStrings([run.parameters, run.scope], collect, collect);
  if (values.length === 0) return run;
  const templates = mapStrings(fillableOf(blueprint), (text) => toTemplate(text, values));
  for (const [name, server] of Object.entries(templates.mcp_servers ?? {})) {
    const { url } = blueprint.mcp_servers?.[name] ?? {};
    if (typeof url === 'string' && isForDelegating(name, server)) server.url = toTemplate(url, []);
  }
  return { ...run, resolved_agent_blueprint: { ...blueprint, templates } };
}

/** Only the author can name a server or a header, so this entry means the facade whatever the caller wrote. */
function isForDelegating(name: string, { headers, config }: JsonObject): boolean {
  const keys = [headers, config].filter(isRecord).flatMap((values) => Object.keys(values));
  return name === 'orchestrator' || keys.some((key) => key.toLowerCase() === 'x-agent-session-id');
}

function fillableOf({ system_prompt, mcp_servers }: Blueprint): Templates {
  return { ...(system_prompt && { system_prompt }), ...(mcp_servers && { mcp_servers }) };
}

function toTemplate(text: string, callersValues: string[]): string {
  const isCallers = new Uint8Array(callersValues.length > 0 ? text.length : 0);
  for (const value of callersValues) {
    for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, at + value.length))
      isCallers.fill(1, at, at + value.length);
  }
  return text.replace(PLACEHOLDER_OR_DOLLAR, (match, at: number) =>
    match === '$' || isCallers[at] ? `$${match}` : match,
  );
}
