import { createHash } from 'node:crypto';
import { withControlsVisible } from '@quarterdeck/base';
import { MAX_SUMMARY_LENGTH, type NewRequest } from '@quarterdeck/coordinator-protocol';
import type { TurnContext } from '../../executor.js';
import type { ToolCall } from '../wire/shapes.js';
import type { Action } from './action.js';
import { joined } from './paths.js';
import { objectionTo } from './policy.js';

/**
 * A person must see all that they allow, and masking may lengthen it.
 * @limit The characters of a command or a tool's arguments that a person can be asked to allow. More are denied.
 */
const MAX_ASKED_LENGTH = MAX_SUMMARY_LENGTH / 2;

export const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex');

function describe(action: Action, input: string, cwd: string): string {
  switch (action.kind) {
    case 'command': {
      const folder = action.folders.findLast((each) => each !== '.' && each !== cwd);
      return `Run${folder && !action.folders.includes(cwd) ? ` in ${folder}` : ''}: ${action.command}`;
    }
    case 'mcp':
      return `Call ${action.tool} on ${action.server}${input}`;
    case 'unknown':
      return `Use ${action.title}${input}`;
    default:
      if (action.paths.length === 0) return `${action.title}${input}`;
      return `${action.kind === 'read' ? 'Read' : 'Edit'} ${action.paths.join(', ')}`;
  }
}

/** What a remembered decision covers: this command, these files, this MCP tool, or else exactly this call. */
function subjectOf(action: Action, call: ToolCall): unknown {
  if (action.kind === 'mcp') return action;
  // A folder's name may be followed by the model's description of the command, which changes.
  if (action.kind === 'command') return [action.command, action.folders[0]];
  if (action.kind !== 'unknown' && action.paths.length > 0) return [action.kind, action.paths];
  return [action, call.rawInput, call.locations];
}

async function ancestorsAllowing(action: Action, { run, redactor, cwd }: TurnContext): Promise<string[]> {
  const inCwd = (file: string): string => joined(cwd, file);
  // An ancestor's folder may be another, and a relative path must go on meaning the same file.
  const absolute: Action =
    'paths' in action
      ? { ...action, paths: action.paths.map(inCwd) }
      : action.kind === 'command'
        ? { ...action, folders: action.folders.map(inCwd) }
        : action;
  const allowing: string[] = [];
  for (const { session_id, permissions, folder, servers } of run.ancestors ?? []) {
    if (folder !== null && !(await objectionTo(absolute, { ...permissions, folder, servers, redactor })))
      allowing.push(session_id);
  }
  return allowing;
}

/** The request for a person, or undefined if it is too long to be shown whole. */
export async function requestFor(
  action: Action,
  call: ToolCall,
  turn: TurnContext,
): Promise<Omit<NewRequest, 'request_id'> | undefined> {
  const { redactor } = turn;
  const details = call.rawInput ?? call.locations;
  const input = details ? ` with ${JSON.stringify(redactor.maskFields(details))}` : '';
  // Masking removes a terminal's escape sequences, and with them any words inside.
  const text = withControlsVisible(describe(action, input, turn.cwd));
  if (text.length > MAX_ASKED_LENGTH) return undefined;
  return {
    kind: 'permission',
    // What looks like a password could hold a command of its own, which the person must see.
    summary: redactor.mask(text, { byShape: !/[$`<>]\(|`/.test(text), maxLength: MAX_SUMMARY_LENGTH }),
    subject: digestOf(subjectOf(action, call)),
    grantable_by: await ancestorsAllowing(action, turn),
  };
}
