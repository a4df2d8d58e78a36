import path from 'node:path';
import { expandPath } from '@quarterdeck/base';
import { commonHosts, type SandboxBounds, type SandboxRules } from '@quarterdeck/coordinator-protocol';
import type { AgentCommand } from '../executor.js';
import { presetOf } from '../presets/index.js';
import { contains, realPathOf } from './paths.js';

/** The rule that allows an address. */
export function ruleFor(address: string): string[] {
  if (!URL.canParse(address)) return [];
  const { hostname, port, protocol } = new URL(address);
  return [`${hostname}:${port || (protocol === 'http:' ? 80 : 443)}`];
}

/** Where the agent's model answers: at the address that the user gave it, or else at its maker's. */
export function modelHostsOf(agent: AgentCommand | undefined, env: Record<string, string>): string[] {
  const preset = agent && presetOf(agent);
  const address = preset?.addressVariable && { ...env, ...agent?.env }[preset.addressVariable];
  return address ? ruleFor(address) : (preset?.hosts ?? []);
}

/** What both allow. Paths are compared by where they lead. */
function narrowed(one: SandboxRules, other: SandboxRules): SandboxRules {
  const real = (file: string): string => realPathOf(file) ?? path.resolve(file);
  const within = (inner: string[], outer: string[]): string[] =>
    inner.filter((file) => outer.some((folder) => contains(real(folder), real(file))));
  return {
    allow: commonHosts(one.allow, other.allow),
    read: [...new Set([...within(one.read, other.read), ...within(other.read, one.read)])],
  };
}

/**
 * What a run may reach. `asked` are the rules of its blueprint and its profile, which add up. A run that asks for
 * none keeps those of its earlier turns, or has its parent's. No child has more than an ancestor.
 */
export function rulesOf(
  asked: SandboxRules[],
  modelHosts: string[],
  { own, parent, above = [] }: SandboxBounds,
  env: Record<string, string>,
): SandboxRules {
  const sources = asked.length > 0 ? asked : [parent ?? own ?? { allow: [], read: [] }];
  const allow = [...new Set([...modelHosts, ...sources.flatMap((rules) => rules.allow)])];
  const read = [...new Set(sources.flatMap((rules) => rules.read.map((file) => expandPath(file, env))))];
  return [...(parent ? [parent] : []), ...above].reduce<SandboxRules>(narrowed, { allow, read });
}
