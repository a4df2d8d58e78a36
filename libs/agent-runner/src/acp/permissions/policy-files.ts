import path from 'node:path';
import { placesInside } from './paths.js';

export interface FileRules {
  folder: string;
  read: boolean;
  edit: boolean;
}

/** Git, the agents and the runner run what these say without asking, so an edit there would undo the policy. */
export const CONTROL_FILES = new Set([
  '.git',
  '.gemini',
  '.claude',
  '.codex',
  '.opencode',
  'opencode.json',
  'opencode.jsonc',
  '.mcp.json',
  '.quarterdeck.json',
]);

/** Why the file may not be read or edited, or undefined if it may. */
export async function objectionToFile(
  kind: 'read' | 'edit',
  file: string,
  rules: FileRules,
): Promise<string | undefined> {
  if (!rules[kind]) return `permissions.${kind} is false`;
  const places = await placesInside(rules.folder, file);
  if (!places) return 'outside the project folder';
  const names = places.flatMap((place) => place.toLowerCase().split(path.sep));
  const control = kind === 'edit' && names.find((name) => CONTROL_FILES.has(name));
  return control ? `${control} can make programs run` : undefined;
}
