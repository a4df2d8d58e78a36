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

/**
 * What a run may reach. `asked` are the rules of its blueprint and its profile, which add up. A run that asks for
 * none keeps those of its earlier turns, or has its parent's. No child has more than its parent.
 */
export function rulesOf(
  asked: SandboxRules[],
  modelHosts: string[],
  { own, parent }: SandboxBounds,
  env: Record<string, string>,
): SandboxRules {
  const sources = asked.length > 0 ? asked : [parent ?? own ?? { allow: [], read: [] }];
  const allow = [...new Set([...modelHosts, ...sources.flatMap((rules) => rules.allow)])];
  const read = [...new Set(sources.flatMap((rules) => rules.read.map((file) => expandPath(file, env))))];
  if (!parent) return { allow, read };
  const real = (file: string): string => realPathOf(file) ?? path.resolve(file);
  const isWithin = (files: string[]) => (file: string) =>
    files.some((other) => contains(real(other), real(file)));
  return {
    allow: commonHosts(allow, parent.allow),
    read: [...new Set([...read.filter(isWithin(parent.read)), ...parent.read.filter(isWithin(read))])],
  };
}
