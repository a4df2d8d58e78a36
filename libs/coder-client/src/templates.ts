import * as z from 'zod';
import { count, flag, listOf, reference, required, text } from './fields.js';
import { route, type Transport } from './transport.js';

const Template = z.object({
  id: required,
  name: required,
  display_name: text,
  description: text,
  organization_id: reference,
  organization_name: text,
  active_version_id: reference,
  deprecated: flag,
  agents_allowed: flag,
});
export type Template = z.output<typeof Template>;

/** The one object whose keys Coder capitalises. */
const RawPreset = z.object({
  ID: required,
  Name: required,
  Default: flag,
  Description: text,
  Parameters: listOf(z.object({ Name: required, Value: text })),
});

export interface Preset {
  id: string;
  name: string;
  is_default: boolean;
  description: string | undefined;
  parameters: Map<string, string>;
}

const Parameter = z.object({
  name: required,
  display_name: text,
  description: text,
  type: text,
  options: listOf(z.object({ name: text, value: z.string().catch('') })),
  validation_min: count,
  validation_max: count,
  default_value: text,
  required: flag,
});
export type Parameter = z.output<typeof Parameter>;

const Resource = z.object({ workspace_transition: text, daily_cost: count });

export class Templates {
  constructor(private readonly transport: Transport) {}

  list(signal?: AbortSignal): Promise<Template[]> {
    return this.transport.parse(listOf(Template), {
      action: 'list templates',
      path: '/api/v2/templates',
      signal,
    });
  }

  /** Those that can run a task. Only a Coder with Tasks knows the filter. */
  listForTasks(signal?: AbortSignal): Promise<Template[]> {
    return this.transport.parse(listOf(Template), {
      action: 'list templates',
      path: '/api/v2/templates',
      query: { q: 'has-ai-task:true' },
      signal,
    });
  }

  /** The quota credits of a running workspace with the default parameters, if Coder tells. */
  async cost(versionId: string, signal?: AbortSignal): Promise<number | undefined> {
    const path = route`/api/v2/templateversions/${versionId}/resources`;
    const all = await this.transport.parse(listOf(Resource), {
      action: "read the template's cost",
      path,
      signal,
    });
    const costs = all.flatMap((resource) =>
      resource.workspace_transition === 'start' ? (resource.daily_cost ?? []) : [],
    );
    return costs.length > 0 ? costs.reduce((sum, cost) => sum + cost) : undefined;
  }

  async presets(versionId: string, signal?: AbortSignal): Promise<Preset[]> {
    const path = route`/api/v2/templateversions/${versionId}/presets`;
    const presets = await this.transport.parse(listOf(RawPreset), { action: 'list presets', path, signal });
    return presets.map(({ ID, Name, Default, Description, Parameters }) => ({
      id: ID,
      name: Name,
      is_default: Default ?? false,
      description: Description,
      parameters: new Map(Parameters.map((parameter) => [parameter.Name, parameter.Value ?? ''])),
    }));
  }

  parameters(versionId: string, signal?: AbortSignal): Promise<Parameter[]> {
    const path = route`/api/v2/templateversions/${versionId}/rich-parameters`;
    return this.transport.parse(listOf(Parameter), { action: 'list parameters', path, signal });
  }
}
