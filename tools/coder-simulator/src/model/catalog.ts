import { randomUUID } from 'node:crypto';

export interface User {
  id: string;
  username: string;
}
export interface Organization {
  id: string;
  name: string;
  display_name: string;
  is_default: boolean;
}
export interface Parameter {
  name: string;
  /** A parameter without a default is required. */
  default?: string;
  type?: 'string' | 'number' | 'bool';
  options?: string[];
}
export interface Preset {
  id: string;
  name: string;
  isDefault: boolean;
  parameters: Record<string, string>;
}
export interface Version {
  id: string;
  name: string;
  template: Template;
  presets: Preset[];
}
export interface Template {
  id: string;
  name: string;
  displayName: string;
  organization: Organization;
  parameters: Parameter[];
  runsTasks: boolean;
  agentsAllowed: boolean;
  requireActiveVersion: boolean;
  externalAuth?: string;
  active: Version;
  /** Has presets of the same names as the active version, under other ids. */
  previous: Version;
}
export interface TemplateSeed {
  name: string;
  displayName?: string;
  organization?: string;
  parameters?: Parameter[];
  /** The first is the default. */
  presets?: (string | Pick<Preset, 'name' | 'parameters'>)[];
  runsTasks?: boolean;
  agentsAllowed?: boolean;
  requireActiveVersion?: boolean;
  /** The provider that a workspace's owner must have linked. */
  externalAuth?: string;
}

export const PROMPT_PARAMETER = 'AI Prompt';

export const DEFAULT_TEMPLATES: TemplateSeed[] = [
  { name: 'web-app', displayName: 'Web App', presets: ['Coder', 'Reviewer', 'Operator'] },
  {
    name: 'data-pipeline',
    displayName: 'Data Pipeline',
    organization: 'research',
    presets: ['Analyst'],
    parameters: [
      { name: 'dataset' },
      { name: 'region', default: 'eu', options: ['eu', 'us'] },
      { name: 'cpus', type: 'number', default: '2' },
    ],
  },
  { name: 'desktop', runsTasks: false },
];

export function makeTemplate(seed: TemplateSeed, organization: Organization): Template {
  const { name, displayName = '', parameters = [], presets = [], runsTasks = true } = seed;
  const prompts = runsTasks ? [PROMPT_PARAMETER, 'system_prompt'].map((name) => ({ name, default: '' })) : [];
  const version = (name: string): Version => ({
    id: randomUUID(),
    name,
    get template() {
      return template;
    },
    presets: presets.map((preset, index) => ({
      id: randomUUID(),
      isDefault: index === 0,
      ...(typeof preset === 'string'
        ? { name: preset, parameters: { system_prompt: `Act as the ${preset}.` } }
        : preset),
    })),
  });
  const template: Template = {
    id: randomUUID(),
    name,
    displayName,
    organization,
    runsTasks,
    agentsAllowed: seed.agentsAllowed ?? true,
    requireActiveVersion: seed.requireActiveVersion ?? false,
    externalAuth: seed.externalAuth,
    parameters: [...prompts, ...parameters],
    active: version('v2'),
    previous: version('v1'),
  };
  return template;
}

/** Coder's guess for a build that names no preset: the largest one whose values all hold. */
export function guessPreset(
  { presets, template }: Version,
  given: Record<string, string>,
): Preset | undefined {
  const valueOf = (name: string) =>
    given[name] ?? template.parameters.find((row) => row.name === name)?.default;
  const size = ({ parameters }: Preset) => Object.keys(parameters).length;
  return presets
    .filter(({ parameters }) => Object.entries(parameters).every(([name, value]) => valueOf(name) === value))
    .sort((a, b) => size(b) - size(a))[0];
}

export function parameterProblem(parameter: Parameter, value: string | undefined): string | undefined {
  if (value === undefined) return 'Required parameter not provided';
  if (parameter.options && !parameter.options.includes(value))
    return `Value must be one of: ${parameter.options.join(', ')}`;
  if (parameter.type === 'number' && !/^-?\d+(\.\d+)?$/.test(value))
    return `Value "${value}" is not a number`;
  if (parameter.type === 'bool' && !/^(true|false)$/.test(value)) return `Value "${value}" is not a boolean`;
  return undefined;
}
