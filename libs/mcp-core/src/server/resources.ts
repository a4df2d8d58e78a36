import { ToolError } from '../errors.js';
import type { Reply } from '../tools/reply.js';
import type { Runtime } from './runtime.js';

/** A reading tool's `data`; undefined if the call failed. */
export type ReadTool = (tool: string, args?: Record<string, unknown>) => Promise<unknown>;

/** A reading tool under an address. It is masked, bounded and switched off just as its tool is. */
export interface Resource {
  /** It may end in one `/{argument}`. Further arguments of the tool go in the query. */
  uri: string;
  name: string;
  description: string;
  tool: string;
  /** The arguments of each instance, for listing and completion. */
  instances?(read: ReadTool): Promise<Record<string, string>[]>;
  /** What a subscriber cares about, if `data` also has figures that always move. */
  fingerprint?(data: never): unknown;
}

export interface ResourceListing {
  uri: string;
  name: string;
  description: string;
}

function partsOf({ uri }: Resource): { prefix: string; argument: string | undefined } {
  const [, prefix = uri, argument] = /^(.*)\{(\w+)\}$/.exec(uri) ?? [];
  return { prefix, argument };
}

function decode(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

export function readerOf<Services>(runtime: Runtime<Services>, signal?: AbortSignal): ReadTool {
  return async (tool, args = {}) => (await runtime.call(tool, args, { signal })).envelope.data;
}

export class Resources<Services> {
  constructor(private readonly runtime: Runtime<Services>) {}

  private get offered(): Resource[] {
    const { definition, catalogue } = this.runtime;
    return (definition.resources ?? []).filter(({ tool }) => !catalogue.refusalOf(catalogue.find(tool)));
  }

  templates(): { uriTemplate: string; name: string; description: string }[] {
    return this.offered
      .filter((resource) => partsOf(resource).argument)
      .map(({ uri, name, description }) => ({ uriTemplate: uri, name, description }));
  }

  async list(signal: AbortSignal): Promise<ResourceListing[]> {
    const lists = this.offered.map(async (resource): Promise<ResourceListing[]> => {
      const { uri, name, description } = resource;
      const { prefix, argument } = partsOf(resource);
      if (!argument) return [{ uri, name, description }];
      const instances = (await resource.instances?.(readerOf(this.runtime, signal))) ?? [];
      return instances.map(({ [argument]: value = '', ...rest }) => {
        const query = new URLSearchParams(rest).toString();
        const address = prefix + encodeURIComponent(value) + (query && `?${query}`);
        return { uri: address, name: [name, ...Object.values(rest), value].join(' '), description };
      });
    });
    return (await Promise.all(lists)).flat();
  }

  /** The values that a template's argument can take. */
  async values(uriTemplate: string, argument: string, signal: AbortSignal): Promise<string[]> {
    const resource = this.offered.find(({ uri }) => uri === uriTemplate);
    const instances = (await resource?.instances?.(readerOf(this.runtime, signal))) ?? [];
    return instances.flatMap((instance) => instance[argument] ?? []);
  }

  read(uri: string, signal?: AbortSignal): Promise<Reply> {
    const { resource, args } = this.resolve(uri);
    return this.runtime.call(resource.tool, args, { signal });
  }

  /** Differs between two readings when a subscriber should be told. Failing and recovering are changes too. */
  async fingerprint(uri: string, signal: AbortSignal): Promise<string> {
    const { resource } = this.resolve(uri);
    const { data, error } = (await this.read(uri, signal)).envelope;
    return JSON.stringify([error?.code, data && (resource.fingerprint?.(data as never) ?? data)]);
  }

  resolve(uri: string): { resource: Resource; args: Record<string, string> } {
    const [, address = '', query] = /^([^?]*)\??(.*)$/s.exec(uri) ?? [];
    const args = Object.fromEntries(new URLSearchParams(query));
    for (const resource of this.offered) {
      const { prefix, argument } = partsOf(resource);
      if (!argument && address === prefix) return { resource, args };
      if (argument && address.startsWith(prefix))
        return { resource, args: { ...args, [argument]: decode(address.slice(prefix.length)) } };
    }
    throw new ToolError('not_found', `There is no resource at ${uri}.`, {
      hint: `Addresses have these forms: ${this.offered.map((resource) => resource.uri).join(', ') || 'none'}.`,
    });
  }
}
