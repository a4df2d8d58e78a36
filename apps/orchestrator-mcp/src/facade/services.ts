import type { FacadeOptions } from '@quarterdeck/agent-runner';
import type { Redactor, ServiceContext } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import { type ToolContext, toolsFor } from '@quarterdeck/mcp-core';
import { runTokenOf } from './caller.js';

/** Where a facade gets its coordinator. */
export interface CoordinatorSource {
  /** Asked once for each call, so it may start the coordinator, and its address may change. */
  coordinator(signal: AbortSignal): Promise<CoordinatorClient>;
  close(): Promise<void>;
  /** The session of an active run's token. Only a runner's facade knows any. */
  sessionOfToken?: (token: string) => string | undefined;
  placeChild?: FacadeOptions['placeChild'];
  /** Where a session works when neither the call nor a parent says. Only for a coordinator on this machine. */
  defaultProjectDir?: string;
}

export interface Services extends CoordinatorSource {
  /** The coordinator as this call may use it: with the caller's run token, if it bears one. */
  coordinatorFor(call: Pick<ToolContext<unknown>, 'header' | 'signal'>): Promise<CoordinatorClient>;
  redactor: Redactor;
}

export const defineTool = toolsFor<Services>();

export function servicesOn(
  { redactor }: Pick<ServiceContext, 'redactor'>,
  source: CoordinatorSource,
): Services {
  return {
    coordinator: (signal) => source.coordinator(signal),
    close: () => source.close(),
    sessionOfToken: source.sessionOfToken,
    placeChild: source.placeChild,
    defaultProjectDir: source.defaultProjectDir,
    async coordinatorFor(call) {
      const coordinator = await source.coordinator(call.signal);
      const token = runTokenOf({ header: call.header, services: source });
      // No other coordinator knows run tokens.
      return token && (await coordinator.isOurs(call.signal)) ? coordinator.withRunToken(token) : coordinator;
    },
    redactor,
  };
}

/** A source that is always the same coordinator. */
export function fixedSource(client: CoordinatorClient): CoordinatorSource {
  return { coordinator: () => Promise.resolve(client), close: () => client.close() };
}
