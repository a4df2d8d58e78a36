import path from 'node:path';
import type { Redactor } from '@quarterdeck/base';
import type { Permissions } from '@quarterdeck/coordinator-protocol';
import type { Action } from './action.js';
import { ruleAllows } from './commands.js';
import { placesInside } from './paths.js';

export interface Policy extends Permissions {
  folder: string;
  /** The names of the blueprint's MCP servers. */
  servers: string[];
  /** Masks what an objection quotes. */
  redactor: Pick<Redactor, 'mask'>;
}

/** Git and the agents run what these say without asking, so an edit there would undo the policy. */
const CONTROL_FILES = new Set(['.git', '.gemini', '.claude', '.codex', '.mcp.json']);

async function objectionToFile(
  kind: 'read' | 'edit',
  file: string,
  policy: Policy,
): Promise<string | undefined> {
  if (!policy[kind]) return `permissions.${kind} is false`;
  const places = await placesInside(policy.folder, file);
  if (!places) return 'outside the project folder';
  const names = places.flatMap((place) => place.toLowerCase().split(path.sep));
  const control = kind === 'edit' && names.find((name) => CONTROL_FILES.has(name));
  return control ? `${control} can make programs run` : undefined;
}

/** What is refused and why, or undefined if the action is allowed. */
export async function objectionTo(action: Action, policy: Policy): Promise<string | undefined> {
  const quoted = (text: string): string => policy.redactor.mask(text, { byShape: true, maxLength: 300 });
  switch (action.kind) {
    case 'read':
    case 'edit':
      for (const file of action.paths) {
        const objection = await objectionToFile(action.kind, file, policy);
        if (objection) return `${action.kind} ${quoted(file)}: ${objection}`;
      }
      return action.paths.length > 0 ? undefined : `${quoted(action.title)}: the agent named no file`;
    case 'command': {
      const what = `run \`${quoted(action.command)}\``;
      if (!policy.commands.some((rule) => ruleAllows(rule, action.command))) {
        return `${what}: not in permissions.commands`;
      }
      const places = await Promise.all(action.folders.map((folder) => placesInside(policy.folder, folder)));
      return places.every(Boolean) ? undefined : `${what}: outside the project folder`;
    }
    case 'mcp': {
      const what = `call ${action.tool} on ${action.server}`;
      if (!policy.servers.includes(action.server)) return `${what}: not one of the blueprint's MCP servers`;
      return policy.mcp ? undefined : `${what}: permissions.mcp is false`;
    }
    case 'unknown':
      return `${quoted(action.title)}: no permission covers this tool`;
  }
}
