import path from 'node:path';
import type { AgentCommand } from '../executor.js';
import { claude } from './claude.js';
import { codex } from './codex.js';
import { gemini } from './gemini.js';
import { opencode } from './opencode.js';
import type { Dialect, Preset } from './preset.js';

export const PRESETS: readonly Preset[] = [claude, codex, gemini, opencode];

/** The preset that a profile names, else the one of its program, else the one of the name that the agent gives. */
export function presetOf(
  { preset, command }: Pick<AgentCommand, 'preset' | 'command'>,
  announcedName = '',
): Preset | undefined {
  const matching = (word: string): Preset | undefined =>
    PRESETS.find(({ pattern }) => pattern.test(path.basename(word)));
  return (
    PRESETS.find(({ name }) => name === preset) ?? [...command, announcedName].map(matching).find(Boolean)
  );
}

/** An unknown program may wrap a known agent, so its messages are read in every dialect. */
export const ANY_DIALECT: Dialect = {
  // Without the servers' names no call is taken for theirs by its title, which an unknown agent's model may write.
  actionOf: (call) => PRESETS.map((preset) => preset.actionOf?.(call, [])).find(Boolean),
  signInMethod: (offered, env) => PRESETS.map((preset) => preset.signInMethod?.(offered, env)).find(Boolean),
  asksMeanwhile: (form) => PRESETS.some((preset) => preset.asksMeanwhile?.(form)),
  signalsFailure: (update) => PRESETS.some((preset) => preset.signalsFailure?.(update)),
  restartsMessage: (chunk) => PRESETS.some((preset) => preset.restartsMessage?.(chunk)),
};
