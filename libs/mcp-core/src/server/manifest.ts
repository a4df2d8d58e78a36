import { type ErrorBody, isToolError } from '../errors.js';
import { packageInfo } from '../package-info.js';
import type { SettingSpec } from '../settings/specs.js';
import { listingOf, type ToolListing } from '../tools/schemas.js';
import type { Backend, ServerDefinition } from './definition.js';
import type { Runtime } from './runtime.js';

/** What `--manifest` prints: how other programs learn about a bin without importing it. It holds no values. */
export interface Manifest {
  name: string;
  version: string;
  description: string;
  default_port: number;
  settings: readonly SettingSpec[];
  probe: ServerDefinition<unknown>['probe'];
  backend?: Backend;
  /** Why there is no backend. */
  problem?: ErrorBody;
  tools: (ToolListing & { listed: boolean })[];
  prompts?: { name: string; description: string; arguments: string[] }[];
}

export async function manifestOf<Services>({
  definition,
  context,
  catalogue,
}: Runtime<Services>): Promise<Manifest> {
  const { settings, redactor } = context;
  let state: Pick<Manifest, 'backend' | 'problem'>;
  try {
    if (settings.problem) throw settings.problem;
    state = { backend: await definition.describeBackend(settings) };
  } catch (error) {
    if (!isToolError(error)) throw error;
    state = { problem: error.toBody() };
  }
  return {
    name: definition.name,
    version: packageInfo().version,
    description: definition.description,
    default_port: definition.defaultPort,
    settings: settings.specs,
    probe: definition.probe,
    ...redactor.cleanDeep(state),
    tools: definition.tools.map((tool) => ({ ...listingOf(tool), listed: catalogue.isListed(tool) })),
    prompts: definition.prompts?.map(({ name, description, arguments: all }) => ({
      name,
      description,
      arguments: all.map((argument) => argument.name),
    })),
  };
}
