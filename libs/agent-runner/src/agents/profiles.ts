import path from 'node:path';
import {
  AppError,
  expandPath,
  isAppError,
  MAX_VALUE_DEPTH,
  messageOf,
  readTextIfExists,
  type Settings,
  systemCode,
} from '@quarterdeck/base';
import { createScanner, parse, visit } from 'jsonc-parser';
import * as z from 'zod';
import type { AgentCommand } from '../executor.js';
import { RUNNER_SETTINGS } from '../settings.js';
import { type Command, toCommand } from './command-line.js';

/** The name of the agent that AGENT_COMMAND gives, and every runner's own `executor_profile`. */
export const DEFAULT_PROFILE = 'default';

export interface ConfiguredAgent extends AgentCommand {
  /** Variables that it lists but that have no value. */
  unset: string[];
}

/** These are withheld as the assistant's secrets, but AGENT_COMMAND alone should be enough to start their agent. */
const MODEL_KEYS = { GEMINI_API_KEY: /^gemini(-cli)?\b/, OPENAI_API_KEY: /^codex\b/ };
const NAME = /^[A-Za-z0-9][\w-]{0,59}$/;
const VariableName = z
  .string()
  .trim()
  .regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable');
const Profile = z.strictObject({
  command: z.union([z.string(), z.array(z.string())], 'must be a command line or a list of words'),
  description: z.string().trim().nullish(),
  env: z.record(VariableName, z.union([z.string(), z.number(), z.boolean()]).transform(String)).default({}),
  pass_env: z.array(VariableName).default([]),
  mode: z.string().trim().nullish(),
});
const Profiles = z.record(z.string(), Profile, 'must be an object with a key for each profile');

export function profilesFile(settings: Settings): string {
  return settings.get(RUNNER_SETTINGS.profilesFile) ?? path.join(settings.home, 'profiles.json');
}

/** Every configured agent, the default one first. Anything unusable is a `not_configured` error. */
export function configuredAgents(settings: Settings): ConfiguredAgent[] {
  const plain = plainAgent(settings);
  const named = namedAgents(settings).filter(({ name }) => !plain || name !== DEFAULT_PROFILE);
  const rank = ({ name }: ConfiguredAgent): number => (name === DEFAULT_PROFILE ? 0 : 1);
  return [...(plain ? [plain] : []), ...named].sort((a, b) => rank(a) - rank(b));
}

function plainAgent(settings: Settings): ConfiguredAgent | undefined {
  const line = settings.get(RUNNER_SETTINGS.agentCommand);
  if (line === undefined) return undefined;
  const file = settings.originOf(RUNNER_SETTINGS.agentCommand) === 'file' ? settings.file : undefined;
  const listed = settings.get(RUNNER_SETTINGS.passEnv);
  try {
    const command = withAbsolutePaths(toCommand(line), settings, file);
    const ownKeys = Object.entries(MODEL_KEYS)
      .filter(
        ([name, agent]) => settings.text(name) && command.some((word) => agent.test(path.basename(word))),
      )
      .map(([name]) => name);
    return {
      name: DEFAULT_PROFILE,
      description: 'The agent of AGENT_COMMAND.',
      command,
      ...passed(listed.length > 0 ? listed : ownKeys, settings),
    };
  } catch (error) {
    throw settings.invalid(
      RUNNER_SETTINGS.agentCommand,
      `a program and its arguments, but ${messageOf(error)}`,
    );
  }
}

function namedAgents(settings: Settings): ConfiguredAgent[] {
  const file = profilesFile(settings);
  const unusable = (cause: string): AppError =>
    new AppError('not_configured', `The profiles file ${file} cannot be used: ${cause}.`, {
      hint: 'Correct it and start again. An example: {"gemini": {"command": "gemini --acp"}}. A profile may also have description, env, pass_env and mode.',
    });
  let content: unknown;
  try {
    const text = readTextIfExists(file);
    if (text === undefined && settings.get(RUNNER_SETTINGS.profilesFile))
      throw new Error('it does not exist');
    content = parseJsonc(text ?? '');
  } catch (error) {
    throw isAppError(error) ? error : unusable(systemCode(error) ?? messageOf(error));
  }
  const parsed = Profiles.safeParse(content);
  if (!parsed.success) {
    throw unusable(
      parsed.error.issues.map((issue) => `${issue.path.join('.') || 'it'}: ${issue.message}`).join('; '),
    );
  }
  return Object.entries(parsed.data).map(([key, profile]) => {
    const name = key.trim();
    if (!NAME.test(name)) throw unusable(`the name "${name}" must be up to 60 letters, digits, - and _`);
    const { env, unset } = passed(profile.pass_env, settings);
    try {
      return {
        name,
        description: profile.description || `A general agent, run by the profile "${name}".`,
        command: withAbsolutePaths(toCommand(profile.command), settings, file),
        env: { ...env, ...profile.env },
        mode: profile.mode || undefined,
        unset,
      };
    } catch (error) {
      throw unusable(`${name}.command: ${messageOf(error)}`);
    }
  });
}

/** JSON with comments and trailing commas. The error never quotes the text, which may hold a key. */
function parseJsonc(written: string): unknown {
  // Text that is pasted from a web page is often indented with no-break spaces, which the parser refuses.
  const scanner = createScanner(written);
  let text = '';
  while (text.length < written.length) {
    scanner.scan();
    const token = written.slice(text.length, scanner.getPosition());
    text += token.startsWith('"') ? token : token.replace(/[^\S\n]/g, ' ');
  }
  let depth = 0;
  const enter = (): void => {
    if (++depth > MAX_VALUE_DEPTH) throw new Error(`it is nested more than ${MAX_VALUE_DEPTH} levels deep`);
  };
  const leave = (): void => void depth--;
  const onError = (_code: unknown, _offset: number, _length: number, line: number): never => {
    throw new Error(`it is not valid JSON (line ${line + 1})`);
  };
  const options = { allowTrailingComma: true, allowEmptyContent: true };
  // The parser recurses and goes on after errors, so a first pass stops at the limit or at the first error.
  visit(
    text,
    { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave, onError },
    options,
  );
  const content: unknown = parse(text, [], options);
  return content === undefined ? {} : content;
}

function passed(names: string[], settings: Settings): Pick<ConfiguredAgent, 'env' | 'unset'> {
  const env: Record<string, string> = {};
  for (const name of names) {
    const value = settings.text(name);
    if (value !== undefined) env[name] = value;
  }
  return { env, unset: names.filter((name) => !(name in env)) };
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
