import type { ServiceContext } from '@quarterdeck/base';
import { connectionOptions, CoordinatorClient, type Credentials } from '@quarterdeck/coordinator-client';
import type { Outcome } from '@quarterdeck/mcp-core';
import type { Connect, CoordinatorSource } from '../facade/services.js';

/** The coordinator that last answered a runner, for the facade that the runner's agents call. */
export class RunnersCoordinator implements CoordinatorSource {
  private readonly clients = new Map<string, CoordinatorClient>();

  constructor(
    private readonly context: ServiceContext,
    private readonly currentUrl: () => string,
    private readonly credentials: Credentials | undefined,
  ) {}

  use<Data>(work: (connect: Connect) => Promise<Outcome<Data>>): Promise<Outcome<Data>> {
    return work(() => Promise.resolve(this.clientAt(this.currentUrl())));
  }

  async close(): Promise<void> {
    await Promise.all([...this.clients.values()].map((client) => client.close()));
  }

  private clientAt(url: string): CoordinatorClient {
    const { context, credentials } = this;
    const client =
      this.clients.get(url) ?? new CoordinatorClient({ ...connectionOptions(context, url), credentials });
    this.clients.set(url, client);
    return client;
  }
}
