import * as z from 'zod';
import { flag, listOf, reference, required, text } from './fields.js';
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
});
export type Template = z.output<typeof Template>;

/** The one object whose keys Coder capitalises. */
const Preset = z
  .object({ ID: required, Name: required, Default: flag, Description: text })
  .transform(({ ID, Name, Default, Description }) => ({
    id: ID,
    name: Name,
    is_default: Default ?? false,
    description: Description,
  }));
export type Preset = z.output<typeof Preset>;

const Parameter = z.object({
  name: required,
  display_name: text,
  type: text,
  default_value: text,
  required: flag,
});
export type Parameter = z.output<typeof Parameter>;

export class Templates {
  constructor(private readonly transport: Transport) {}

  list(signal?: AbortSignal): Promise<Template[]> {
    return this.transport.parse(listOf(Template), {
      action: 'list templates',
      path: '/api/v2/templates',
      signal,
    });
  }

  presets(versionId: string, signal?: AbortSignal): Promise<Preset[]> {
    const path = route`/api/v2/templateversions/${versionId}/presets`;
    return this.transport.parse(listOf(Preset), { action: 'list presets', path, signal });
  }

  parameters(versionId: string, signal?: AbortSignal): Promise<Parameter[]> {
    const path = route`/api/v2/templateversions/${versionId}/rich-parameters`;
    return this.transport.parse(listOf(Parameter), { action: 'list parameters', path, signal });
  }
}
