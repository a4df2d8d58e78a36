import type { Principal } from '@quarterdeck/auth';
import { AppError, clip } from '@quarterdeck/base';
import type { Reply } from '../tools/reply.js';
import { type CallOptions, readerOf, type ReadTool, type ToolRunner } from './tool-runner.js';

/** A reading tool under an address. It is masked, bounded and switched off just as its tool is. */
export interface Resource {
  /** It may end in one `/{argument}`. Further arguments of the tool go in the query. */
  uri: string;
  name: string;
  description: string;
  tool: string;
  /** Answers in JSON, in place of the tool, which then only decides to whom the resource is offered. */
  readJson?(args: Record<string, string>, caller: CallOptions): Promise<Reply>;
  /** The arguments of each instance, for listing and completion. */
  instances?(read: ReadTool): Promise<Record<string, string>[]>;
  /** What a subscriber cares about, if `data` also has figures that always move. */
  fingerprint?(data: never): unknown;
}

interface ResourceListing {
  uri: string;
  name: string;
  description: string;
  mimeType?: string;
}

const JSON_TYPE = 'application/json';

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

export class Resources {
  constructor(
    private readonly all: readonly Resource[],
    private readonly runner: ToolRunner,
  ) {}

  private offeredTo(principal: Principal): Resource[] {
    return this.all.filter(({ tool }) => this.runner.allows(tool, principal));
  }

  templates(principal: Principal): { uriTemplate: string; name: string; description: string }[] {
    return this.offeredTo(principal)
      .filter((resource) => partsOf(resource).argument)
      .map(({ uri, name, description }) => ({ uriTemplate: uri, name, description }));
  }

  async list(caller: CallOptions): Promise<ResourceListing[]> {
    const lists = this.offeredTo(caller.principal).map(async (resource): Promise<ResourceListing[]> => {
      const { uri, name, description } = resource;
      const { prefix, argument } = partsOf(resource);
      if (!argument) return [{ uri, name, description, ...(resource.readJson && { mimeType: JSON_TYPE }) }];
      const instances = (await resource.instances?.(readerOf(this.runner, caller))) ?? [];
      return instances.map(({ [argument]: value = '', ...rest }) => {
        const query = new URLSearchParams(rest).toString();
        const address = prefix + encodeURIComponent(value) + (query && `?${query}`);
        return { uri: address, name: [name, ...Object.values(rest), value].join(' '), description };
      });
    });
    return (await Promise.all(lists)).flat();
  }

  /** The values that a template's argument can take. */
  async values(uriTemplate: string, argument: string, caller: CallOptions): Promise<string[]> {
    const resource = this.offeredTo(caller.principal).find(({ uri }) => uri === uriTemplate);
    const instances = (await resource?.instances?.(readerOf(this.runner, caller))) ?? [];
    return instances.flatMap((instance) => instance[argument] ?? []);
  }

  read(uri: string, caller: CallOptions): Promise<Reply & { mimeType: string }> {
    const { resource, args } = this.resolve(uri, caller.principal);
    const reading = resource.readJson?.(args, caller) ?? this.runner.call(resource.tool, args, caller);
    return reading.then((reply) => ({ ...reply, mimeType: resource.readJson ? JSON_TYPE : 'text/plain' }));
  }

  /** Differs between two readings when a subscriber should be told. Failing and recovering are changes too. */
  async fingerprint(uri: string, caller: CallOptions): Promise<string> {
    const { resource } = this.resolve(uri, caller.principal);
    const { data, error } = (await this.read(uri, caller)).envelope;
    return JSON.stringify([error?.code, data && (resource.fingerprint?.(data as never) ?? data)]);
  }

  resolve(uri: string, principal: Principal): { resource: Resource; args: Record<string, string> } {
    const [, address = '', query] = /^([^?]*)\??(.*)$/s.exec(uri) ?? [];
    const args = Object.fromEntries(new URLSearchParams(query));
    const offered = this.offeredTo(principal);
    for (const resource of offered) {
      const { prefix, argument } = partsOf(resource);
      if (!argument && address === prefix) return { resource, args };
      if (argument && address.startsWith(prefix))
        return { resource, args: { ...args, [argument]: decode(address.slice(prefix.length)) } };
    }
    throw new AppError('not_found', `There is no resource at ${clip(uri, 200)}.`, {
      hint: `Addresses have these forms: ${offered.map((resource) => resource.uri).join(', ') || 'none'}.`,
    });
  }
}
