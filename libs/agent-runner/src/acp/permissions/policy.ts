import type { Redactor } from '@quarterdeck/base';
import type { Permissions } from '@quarterdeck/coordinator-protocol';
import type { Action } from './action.js';
import { anyRuleAllows } from './commands.js';
import { placesInside } from './paths.js';
import { objectionToFile } from './policy-files.js';

export interface Policy extends Permissions {
  folder: string;
  /** The names of the blueprint's MCP servers. */
  servers: string[];
  /** Masks what an objection quotes. */
  redactor: Pick<Redactor, 'mask'>;
}

type CommandAction = Extract<Action, { kind: 'command' }>;

/** Reads "`PART` is REASON", or only the reason if it is about the whole command. */
function aboutPart(command: string, part: string | undefined, reason: string, { redactor }: Policy): string {
  if (part === undefined || part.trim() === command.trim()) return reason;
  const masked = (text: string, maxLength?: number): string =>
    redactor.mask(text, { byShape: true, maxLength });
  const whole = masked(command);
  // The shell may cut a part out of the middle of a secret, where masking would miss it.
  const isSafe = whole === command || whole.includes(masked(part));
  return `${isSafe ? `\`${masked(part, 80)}\`` : 'a part'} is ${reason}`;
}

async function objectionToCommand(
  { command, folders }: CommandAction,
  policy: Policy,
): Promise<string | undefined> {
  const places = await Promise.all(folders.map((folder) => placesInside(policy.folder, folder)));
  if (!places.every(Boolean)) return 'outside the project folder';
  if (anyRuleAllows(policy.commands, command)) return undefined;
  // The shell parser is large, and most processes never need it.
  const { objectionToParts } = await import('./shell/judge.js');
  const objection = await objectionToParts(command, folders.length > 0 ? folders : ['.'], policy);
  return objection && aboutPart(command, objection.part, objection.message, policy);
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
      const objection = await objectionToCommand(action, policy);
      return objection && `run \`${quoted(action.command)}\`: ${objection}`;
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
