import type { ServiceContext } from '@quarterdeck/base';
import type { Tool } from '@quarterdeck/mcp-core';
import { type Services, servicesOn } from '../facade/services.js';
import { usesLocalCoordinator } from '../settings.js';
import { configuredSource } from './configured.js';
import type { LocalCoordinator } from './local.js';

/** What the tools run on: a coordinator that is there already, or the local one. */
export type Backend = { context: ServiceContext; close(): Promise<void> } & (
  { services: Services } | { local: LocalCoordinator }
);

export function backendOn(context: ServiceContext, services: Services): Backend {
  return { context, services, close: () => services.close() };
}

export async function openBackend(context: ServiceContext): Promise<Backend> {
  if (!usesLocalCoordinator(context.settings))
    return backendOn(context, servicesOn(context, configuredSource(context)));
  const local = new (await import('./local.js')).LocalCoordinator(context);
  return { context, local, close: () => local.close() };
}

/** Lets a tool work on either kind, unaware of which it has. */
export function onBackend(tool: Tool<Services>): Tool<Backend> {
  return {
    ...tool,
    handler(input, call) {
      const backend = call.services;
      const run = (services: Services): ReturnType<typeof tool.handler> =>
        tool.handler(input, { ...call, services });
      if ('services' in backend) return run(backend.services);
      return backend.local.use({ signal: call.signal, isRepeatable: tool.annotations.readOnlyHint }, run);
    },
  };
}
