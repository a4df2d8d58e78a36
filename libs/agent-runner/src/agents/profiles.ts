import path from 'node:path';
import { expandPath, messageOf, type Settings } from '@quarterdeck/base';
import { SandboxRules } from '@quarterdeck/coordinator-protocol';
import type { AgentCommand } from '../executor.js';
import { presetOf } from '../presets/index.js';
import type { Preset } from '../presets/preset.js';
import { RUNNER_SETTINGS } from '../settings.js';
import { type Command, toCommand } from './command-line.js';
import { isWithheldName } from './environment.js';
import {
  completeCommand,
  listOfPresets,
  presetNamed,
  presetsListedIn,
  recognise,
  requirePreset,
} from './preset-names.js';
import { type Profile, profilesFile, readProfiles, unusableProfiles } from './profiles-file.js';

/** The name of the agent of a command line in AGENT_COMMAND, and every runner's own `executor_profile`. */
export const DEFAULT_PROFILE = 'default';

export interface ConfiguredAgent extends AgentCommand {
  /** The variables that it takes from the environment or `.env`, if they have a value there. */
  takes: string[];
  /** Variables that it lists but that have no value. */
  unset: string[];
  /** True if this is only a second name of the default agent. */
  isAlias?: boolean;
}

/** Every configured agent, the default one first. Anything unusable is a `not_configured` error. */
export function configuredAgents(settings: Settings): ConfiguredAgent[] {
  const profiles = profileAgents(settings);
  // A profile says more about a preset than its name in AGENT_COMMAND does.
  const sandbox = commandSandbox(settings);
  const first = commandAgents(settings).flatMap((agent) => {
    const profile = agent.name !== DEFAULT_PROFILE && profiles.find(({ name }) => name === agent.name);
    if (profile && sandbox) profile.sandbox ??= sandbox;
    return !profile ? { ...agent, ...(sandbox && { sandbox }) } : agent.isAlias ? [] : profile;
  });
  const isDefault = ({ name }: ConfiguredAgent): boolean => name === DEFAULT_PROFILE;
  return [
    ...(first.length > 0 ? first : profiles.filter(isDefault)),
    ...profiles.filter((profile) => !isDefault(profile) && !first.includes(profile)),
  ];
}

function commandSandbox(settings: Settings): SandboxRules | undefined {
  const { sandbox, sandboxAllow, agentCommand } = RUNNER_SETTINGS;
  if (settings.text(sandbox.name) === undefined && settings.get(sandboxAllow).length > 0)
    throw settings.invalid(sandboxAllow, 'unset while AGENT_SANDBOX is; set AGENT_SANDBOX=true');
  if (!settings.get(sandbox)) return undefined;
  // Otherwise the agents of the profiles file would run without the sandbox that the user believes they have.
  if (settings.get(agentCommand) === undefined)
    throw settings.invalid(sandbox, 'unset while AGENT_COMMAND is; give each profile its own "sandbox"');
  const rules = SandboxRules.safeParse({ allow: settings.get(sandboxAllow) });
  if (rules.success) return rules.data;
  throw settings.invalid(sandboxAllow, 'hosts such as example.com, localhost:8080 or *.example.com');
}

const variablesOf = (preset: Preset | undefined): string[] =>
  preset ? [...preset.keys, ...preset.variables] : [];

const describe = ({ title }: Preset): string => `A general agent, run by ${title}.`;

function commandAgents(settings: Settings): ConfiguredAgent[] {
  const line = settings.get(RUNNER_SETTINGS.agentCommand);
  if (line === undefined) return [];
  const listed = settings.get(RUNNER_SETTINGS.passEnv);
  try {
    const named = presetsListedIn(line)?.map((preset) => ({
      name: preset.name,
      description: describe(preset),
      command: preset.command,
      preset: preset.name,
      ...passed(variablesOf(preset), listed, settings),
    }));
    if (named) return named;

    const file = settings.originOf(RUNNER_SETTINGS.agentCommand) === 'file' ? settings.file : undefined;
    const command = withAbsolutePaths(completeCommand(toCommand(line)), settings, file);
    const preset = recognise(command);
    // Beside a command line, AGENT_PASS_ENV is the whole list of the withheld variables that pass.
    const own = variablesOf(preset ?? presetOf({ command })).filter(
      (name) => listed.length === 0 || !isWithheldName(name),
    );
    const agent = { command, preset: preset?.name, ...passed(own, listed, settings) };
    return [
      { ...agent, name: DEFAULT_PROFILE, description: 'The agent of AGENT_COMMAND.' },
      ...(preset ? [{ ...agent, name: preset.name, description: describe(preset), isAlias: true }] : []),
    ];
  } catch (error) {
    throw settings.invalid(
      RUNNER_SETTINGS.agentCommand,
      `names of presets, or a program and its arguments, but ${messageOf(error)}`,
    );
  }
}

function profileAgents(settings: Settings): ConfiguredAgent[] {
  return readProfiles(settings).map(([name, profile]) => {
    const reading = <T>(field: string, read: () => T): T => {
      try {
        return read();
      } catch (error) {
        throw unusableProfiles(settings, `${name}.${field}: ${messageOf(error)}`);
      }
    };
    const stated = reading('preset', () => (profile.preset ? requirePreset(profile.preset) : undefined));
    const command = reading('command', () => commandOf(profile, stated ?? presetNamed(name), name));
    const preset = stated ?? recognise(command) ?? presetNamed(name);
    // A profile with a key of its own may well talk to another provider, which must not get the usual key.
    const hasOwnKey = preset?.keys.some((key) => key in profile.env);
    const own = hasOwnKey ? (preset?.variables ?? []) : variablesOf(preset);
    const { env, takes, unset } = passed(own, profile.pass_env, settings);
    return {
      name,
      description:
        profile.description ||
        (preset && !profile.command ? describe(preset) : `A general agent, run by the profile "${name}".`),
      command: withAbsolutePaths(command, settings, profilesFile(settings)),
      env: { ...env, ...profile.env },
      mode: profile.mode || undefined,
      ...(profile.sandbox && { sandbox: profile.sandbox }),
      preset: preset?.name,
      takes: takes.filter((variable) => !(variable in profile.env)),
      unset,
    };
  });
}

function commandOf({ command }: Profile, preset: Preset | undefined, name: string): Command {
  if (command) return completeCommand(toCommand(command));
  if (preset) return preset.command;
  throw new Error(`must be a command line or a list of words, since ${listOfPresets(name)}`);
}

/** Only a variable that the user listed is missed when it has no value. */
function passed(
  ofPreset: string[],
  listed: string[],
  settings: Settings,
): Pick<ConfiguredAgent, 'env' | 'takes' | 'unset'> {
  const takes = [...new Set([...ofPreset, ...listed])];
  const env: Record<string, string> = {};
  for (const name of takes) {
    const value = settings.text(name);
    if (value !== undefined) env[name] = value;
  }
  return { env, takes, unset: listed.filter((name) => !(name in env)) };
}

/** A relative program starts at the file that names it, so that a project cannot supply its own. */
function withAbsolutePaths(
  [program, ...args]: Command,
  settings: Settings,
  file: string | undefined,
): Command {
  const expand = (word: string): string => expandPath(word, settings.env, file && path.dirname(file));
  return [
    program.includes('/') ? expand(program) : program,
    ...args.map((word) => (word.startsWith('~/') ? expand(word) : word)),
  ];
}
