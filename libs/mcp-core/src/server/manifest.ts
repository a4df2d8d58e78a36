import { LOCAL_USER } from '@quarterdeck/auth';
import {
  type Backend,
  type ErrorBody,
  isAppError,
  maskUrlPasswords,
  packageInfo,
  type SettingSpec,
} from '@quarterdeck/base';
import { listingOf, type ToolListing } from '../tools/schemas.js';
import type { ServerDefinition } from './definition.js';
import type { Runtime } from './runtime.js';
import { viewListingOf } from './views.js';

/** What `--manifest` prints: how other programs learn about a bin without importing it. It holds no values. */
export interface Manifest {
  name: string;
  version: string;
  description: string;
  default_port: number;
  settings: readonly SettingSpec[];
  probe: ServerDefinition<unknown>['probe'];
  backend?: Backend;
  /** Why there is no backend. Its reason is `not_set` if a setting is merely missing. */
  problem?: ErrorBody & { reason?: string };
  tools: (ToolListing & { listed: boolean })[];
  /** The kinds of item that `quarterdeck://attention` may hold. */
  attention_kinds?: readonly string[];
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
    const backend = await definition.describeBackend(settings);
    state = { backend: { ...backend, address: maskUrlPasswords(backend.address) } };
  } catch (error) {
    if (!isAppError(error)) throw error;
    state = { problem: { ...error.toBody(), reason: error.reason } };
  }
  return {
    name: definition.name,
    version: packageInfo().version,
    description: definition.description,
    default_port: definition.defaultPort,
    settings: settings.specs,
    probe: definition.probe,
    ...redactor.maskFields(state),
    tools: definition.tools.map((tool) => ({
      ...listingOf(tool),
      ...viewListingOf(definition.name, tool),
      listed: catalogue.isListed(tool, LOCAL_USER),
    })),
    attention_kinds: definition.attention?.kinds,
    prompts: definition.prompts?.map(({ name, description, arguments: all }) => ({
      name,
      description,
      arguments: all.map((argument) => argument.name),
    })),
  };
}
