import { loadToken } from '@quarterdeck/auth';
import { AppError, isAppError, type ServiceContext, withTimeLimit } from '@quarterdeck/base';
import {
  CLIENT_SETTINGS,
  connectionOptions,
  type ConnectionOptions,
  CoordinatorClient,
  type Credentials,
  Failover,
  fixedToken,
} from '@quarterdeck/coordinator-client';
import { isLoopback } from '@quarterdeck/http';
import type { Outcome } from '@quarterdeck/mcp-core';
import type { Connect, CoordinatorSource } from '../facade/services.js';

const HEALTH_TIMEOUT_MS = 2000;

/** The token that `orchestrator-mcp coordinator` on this machine asks for when none is configured. */
export function homeToken({ settings, redactor }: ServiceContext): Credentials {
  const token = loadToken(settings);
  redactor.add(token);
  return fixedToken(token);
}

/** The coordinator that last worked, or else the next that does and has the level. If none does, the call says why. */
async function firstAnswering(
  clients: Failover<CoordinatorClient>,
  signal: AbortSignal,
  level: number,
): Promise<CoordinatorClient> {
  if (clients.all.length === 1) return clients.current;
  const onTimeout = (): AppError =>
    new AppError('timeout', 'The coordinator is slow to answer.', { hint: 'Use another.' });
  const probe = async (client: CoordinatorClient): Promise<CoordinatorClient> => {
    await withTimeLimit({ ms: HEALTH_TIMEOUT_MS, signal, onTimeout }, (limited) =>
      client.health(limited),
    ).catch((error: unknown) => {
      // A coordinator that refuses our token is up.
      if (!isAppError(error, 'authentication')) throw error;
    });
    if (level > 0 && (await client.apiLevel(signal)) < level) throw new Error('Its API level is too low.');
    return client;
  };
  const chosen = await clients.run(probe, { tryNext: () => true, signal }).catch(() => clients.current);
  signal.throwIfAborted();
  return chosen;
}

/** The coordinators that AGENT_ORCHESTRATOR_API_URL names. */
export class ConfiguredCoordinator implements CoordinatorSource {
  private readonly options: ConnectionOptions[];
  private readonly clients: Failover<CoordinatorClient>;
  private readonly mayUseHomeToken: boolean;
  private clientsWithHomeToken: Failover<CoordinatorClient> | undefined;

  constructor(private readonly context: ServiceContext) {
    const urls = context.settings.require(CLIENT_SETTINGS.urls);
    this.options = urls.map((url) => connectionOptions(context, url));
    this.clients = new Failover(this.options.map((each) => new CoordinatorClient(each)));
    this.mayUseHomeToken =
      !this.options[0]?.credentials && urls.every(({ hostname }) => isLoopback(hostname));
  }

  use<Data>(work: (connect: Connect) => Promise<Outcome<Data>>): Promise<Outcome<Data>> {
    return work((signal, level) => this.connect(signal, level));
  }

  async connect(signal: AbortSignal, level = 0): Promise<CoordinatorClient> {
    if (this.clientsWithHomeToken) return firstAnswering(this.clientsWithHomeToken, signal, level);
    const client = await firstAnswering(this.clients, signal, level);
    if (!this.mayUseHomeToken) return client;
    // The home folder's token also opens our MCP servers, so no other kind of coordinator is shown it.
    const isOurs = await client.isOurs(signal).catch((error: unknown) => {
      if (!isAppError(error, 'upstream', 'not_found', 'authentication')) throw error;
    });
    if (!isOurs) return client;
    const credentials = homeToken(this.context);
    this.clientsWithHomeToken ??= new Failover(
      this.options.map((each) => new CoordinatorClient({ ...each, credentials })),
    );
    return firstAnswering(this.clientsWithHomeToken, signal, level);
  }

  async close(): Promise<void> {
    const all = [...this.clients.all, ...(this.clientsWithHomeToken?.all ?? [])];
    await Promise.all(all.map((client) => client.close()));
  }
}
