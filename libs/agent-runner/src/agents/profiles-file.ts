import path from 'node:path';
import {
  AppError,
  isAppError,
  messageOf,
  readTextIfExists,
  type Settings,
  systemCode,
} from '@quarterdeck/base';
import { SandboxField } from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';
import { parseJsonc } from '@quarterdeck/base/jsonc';
import { PRESETS } from '../presets/index.js';
import { RUNNER_SETTINGS } from '../settings.js';

const NAME = /^[A-Za-z0-9][\w-]{0,59}$/;
const VariableName = z
  .string()
  .trim()
  .regex(/^[A-Za-z_]\w*$/, 'must be the name of a variable');
export const Profile = z.strictObject({
  preset: z
    .string()
    .trim()
    .nullish()
    .describe('By default the preset of its command, else that of its name.'),
  command: z
    .union([z.string(), z.array(z.string())], 'must be a command line or a list of words')
    .nullish()
    .describe(
      "A preset's name, a command line or a list of words; by default the preset's. No shell reads it, but quotes and `~/` are understood. A relative program starts at this file.",
    ),
  description: z.string().trim().nullish().describe('What a model sees when it lists blueprints.'),
  env: z
    .record(VariableName, z.union([z.string(), z.number(), z.boolean()], 'must be a text').transform(String))
    .default({})
    .describe(
      "Values for the agent's environment. If it sets one of the preset's keys, the others are not passed on, so an empty key makes the agent use its login.",
    ),
  pass_env: z
    .array(VariableName)
    .default([])
    .describe(
      "Further variables to pass on from the runner's environment or `.env`, withheld ones included.",
    ),
  mode: z
    .string()
    .trim()
    .nullish()
    .describe(
      'The ACP session mode. By default one in which the agent asks; one such as `yolo` turns the policy off.',
    ),
  sandbox: SandboxField.describe('`true` or an object: every session of this agent runs in a sandbox.'),
});
export type Profile = z.output<typeof Profile>;

const Profiles = z.record(
  z.string(),
  z.preprocess((profile) => (typeof profile === 'string' ? { command: profile } : profile), Profile),
  'must be an object with a key for each profile',
);

export function profilesFile(settings: Settings): string {
  return settings.get(RUNNER_SETTINGS.profilesFile) ?? path.join(settings.home, 'profiles.json');
}

export function unusableProfiles(settings: Settings, cause: string): AppError {
  const example = `{"${PRESETS[0]?.name}": {}, "mine": {"command": "my-agent --acp"}}`;
  return new AppError(
    'not_configured',
    `The profiles file ${profilesFile(settings)} cannot be used: ${cause}.`,
    {
      hint: `Correct it and start again. An example: ${example}. A profile may also have preset, description, env, pass_env, mode and sandbox.`,
    },
  );
}

/** The file's profiles with their names, in its order. */
export function readProfiles(settings: Settings): [string, Profile][] {
  let content: unknown;
  try {
    const text = readTextIfExists(profilesFile(settings));
    if (text === undefined && settings.get(RUNNER_SETTINGS.profilesFile))
      throw new Error('it does not exist');
    content = parseJsonc(text ?? '');
  } catch (error) {
    throw isAppError(error) ? error : unusableProfiles(settings, systemCode(error) ?? messageOf(error));
  }
  const parsed = Profiles.safeParse(content);
  if (!parsed.success) {
    const faults = parsed.error.issues.map((issue) => `${issue.path.join('.') || 'it'}: ${issue.message}`);
    throw unusableProfiles(settings, faults.join('; '));
  }
  return Object.entries(parsed.data).map(([key, profile]) => {
    const name = key.trim();
    if (NAME.test(name)) return [name, profile];
    throw unusableProfiles(settings, `the name "${name}" must be up to 60 letters, digits, - and _`);
  });
}
