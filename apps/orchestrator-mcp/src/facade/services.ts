import type { FacadeOptions } from '@quarterdeck/agent-runner';
import type { ServiceContext } from '@quarterdeck/base';
import type { CoordinatorClient } from '@quarterdeck/coordinator-client';
import type { Outcome } from '@quarterdeck/mcp-core';

/**
 * Gives a client of the coordinator. It may start the coordinator first, and may give another after an outage.
 * Among several it prefers one that has the API `level`.
 */
export type Connect = (signal: AbortSignal, level?: number) => Promise<CoordinatorClient>;

export interface CallKind {
  signal: AbortSignal;
  /** It only reads, and so may be run a second time. */
  isRepeatable: boolean;
  startsRun?: boolean;
}

/** Where a facade's coordinator is. connect/ has one kind for each answer. */
export interface CoordinatorSource {
  /** Runs one tool call. */
  use<Data>(work: (connect: Connect) => Promise<Outcome<Data>>, call: CallKind): Promise<Outcome<Data>>;
  close(): Promise<void>;
}

export interface Services extends ServiceContext {
  source: CoordinatorSource;
  /** Only a runner's facade has it. */
  placeChild?: FacadeOptions['placeChild'];
  /** Where a session works when neither the call nor a parent says. Only for a coordinator on this machine. */
  defaultProjectDir?: () => string | undefined;
}
