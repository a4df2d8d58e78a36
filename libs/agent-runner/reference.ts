import { SandboxRules } from '@quarterdeck/coordinator-protocol';
import * as z from 'zod';
import { CONTROL_FILES } from './src/acp/permissions/policy-files.js';
import { GIT_LOCATIONS, SECRETS, WITHHELD_PREFIXES } from './src/agents/environment.js';
import { Profile } from './src/agents/profiles-file.js';
import { PRESETS } from './src/presets/index.js';
import type { Preset } from './src/presets/preset.js';
import { INTERPRETERS } from './src/procedural/script-command.js';
import { REPOSITORY_FILE, RepositoryFile } from './src/worktrees/repository-file.js';

const code = (text: string): string => `\`${text}\``;
const codes = (texts: Iterable<string>): string => [...texts].map(code).join(', ');
const schemaOf = (schema: z.ZodType): object => z.toJSONSchema(schema, { io: 'input' });

const presetTable = (headings: string[], cellsOf: (preset: Preset) => string[]): object => ({
  headings: ['Preset', ...headings],
  rows: PRESETS.map((preset) => [code(preset.name), ...cellsOf(preset)]),
});

export default [
  {
    file: 'runner.md',
    title: "The runner's presets and files",
    sections: [
      {
        heading: 'Presets',
        intro:
          'Any one key, or the login, signs an agent in. Install with the version: on Node 20, npm may otherwise pick a much older one.',
        table: presetTable(['Starts', 'Install', 'Keys', 'Login', 'Also passed on'], (preset) => [
          code(preset.command.join(' ')),
          code(preset.install),
          codes(preset.keys),
          code(preset.logIn),
          codes(preset.variables),
        ]),
      },
      {
        heading: 'Presets in a sandbox',
        table: presetTable(['Allowed hosts', 'Replaced by the host of', 'Copied files'], (preset) => [
          codes(preset.hosts),
          preset.addressVariable ? code(preset.addressVariable) : '',
          codes(preset.state.flatMap(({ folder, files }) => files.map((file) => `~/${folder}/${file}`))),
        ]),
      },
      {
        heading: 'profiles.json',
        intro:
          'It maps names to profiles, as in `{"reviewer": {"preset": "codex"}, "mine": "my-agent --acp"}`, where a text stands for `command`. It may have comments, and is read when the runner starts.',
        schema: schemaOf(Profile),
      },
      {
        heading: 'sandbox',
        intro: "It is `true` or an object. A blueprint's lists and a profile's add up.",
        schema: schemaOf(SandboxRules),
      },
      {
        heading: REPOSITORY_FILE,
        intro:
          "It lies at a repository's top, where its paths and commands apply, and may have comments. An empty command or list means none.",
        schema: schemaOf(RepositoryFile),
      },
      {
        heading: 'Withheld variables',
        table: {
          headings: ['Kind', 'Names'],
          rows: [
            ['Settings', codes(WITHHELD_PREFIXES.map((prefix) => `${prefix}*`))],
            ['Secrets', codes(SECRETS)],
            ["The place of the runner's own repository", codes(GIT_LOCATIONS)],
          ],
        },
      },
      { heading: 'Control files', intro: `The policy allows no edit in ${codes(CONTROL_FILES)}.` },
      {
        heading: 'Scripts without a #! line',
        table: {
          headings: ['Ending', 'Interpreter'],
          rows: Object.entries(INTERPRETERS).map(([ending, program]) => [
            code(ending),
            code(program === process.execPath ? 'node' : program),
          ]),
        },
      },
    ],
  },
];
