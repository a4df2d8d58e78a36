import {
  isAppError,
  linkedController,
  type ServiceContext,
  untilAborted,
  waitAtMost,
} from '@quarterdeck/base';
import { CoordinatorClient, fixedToken } from '@quarterdeck/coordinator-client';
import { networkFrom } from '@quarterdeck/http';
import { failed, type Outcome } from '@quarterdeck/mcp-core';
import { type Services, servicesOn } from '../facade/services.js';
import type { Contact } from '../local/control.js';
import { filesIn, type Note } from '../local/files.js';
import { type Difference, differenceFrom } from '../local/handover.js';
import { askNoted, ensureRunning } from '../local/process.js';

export function clientOf({ settings, redactor }: ServiceContext, { url, key }: Note): CoordinatorClient {
  redactor.addRotating(key);
  return new CoordinatorClient({
    url,
    credentials: fixedToken(key),
    network: networkFrom(settings),
    timeoutMs: settings.number('AGENT_ORCHESTRATOR_TIMEOUT_SECONDS') * 1000,
  });
}

function noting<Data>(outcome: Outcome<Data>, difference: Difference | undefined): Outcome<Data> {
  if (!difference) return outcome;
  const notice = `${difference.detail} ${difference.repair}`;
  const { error, message } = outcome;
  if (error) return { ...outcome, error: { ...error, hint: `${error.hint} ${notice}` } };
  return { ...outcome, status: 'warning', message: `${message} ${notice}` };
}

function workingDirectory(): string | undefined {
  try {
    return process.cwd();
  } catch {
    // It has been deleted, which must not keep a client from reading its results.
    return undefined;
  }
}

/** A client's side of the background process. */
export class LocalCoordinator {
  private readonly closing = new AbortController();
  private starting: Promise<void> | undefined;
  private current: { instance: string; client: CoordinatorClient } | undefined;

  constructor(readonly context: ServiceContext) {}

  /** Does a call's work, and holds the process for it from its first need to its end. */
  async use<Data>(
    { signal, isRepeatable }: { signal: AbortSignal; isRepeatable: boolean },
    work: (services: Services) => Promise<Outcome<Data>>,
  ): Promise<Outcome<Data>> {
    const contacts: Contact[] = [];
    const hangUp = (): Promise<void> => Promise.resolve(contacts.forEach((contact) => contact.hangUp()));
    const services = servicesOn(this.context, {
      // A wait asks again after an outage, and so carries on with the next process.
      coordinator: async (until) => {
        const contact = contacts.find((held) => held.isOpen()) ?? (await this.hold(until));
        contacts.unshift(contact);
        return this.clientFor(contact.note);
      },
      close: hangUp,
      defaultProjectDir: workingDirectory(),
    });
    try {
      const outcome = await work(services).catch((error: unknown) => {
        if (signal.aborted || !isAppError(error)) throw error;
        return failed<Data>(error);
      });
      const [last] = contacts;
      if (!last) return outcome;
      // A process that is shutting down closes its HTTP port a moment before it lets go of its holders.
      if (outcome.error?.code === 'unavailable') await waitAtMost(last.ended, 1000);
      if (outcome.error?.code !== 'unavailable' || last.isOpen())
        return noting(outcome, differenceFrom(last, this.context.settings));
      if (isRepeatable) return await this.use({ signal, isRepeatable: false }, work);
      const hint =
        `The local coordinator ended during this call (see ${filesIn(this.context.settings.home).log}), ` +
        'and the next call starts it again. Read the state with list_agent_sessions before you repeat a change.';
      return { ...outcome, error: { ...outcome.error, hint } };
    } finally {
      await services.close();
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.starting?.catch(() => undefined);
    await this.current?.client.close();
  }

  private async hold(signal: AbortSignal): Promise<Contact> {
    const { settings } = this.context;
    for (;;) {
      signal.throwIfAborted();
      const contact = await askNoted(settings.home, 'hold');
      if (contact) return contact;
      // One start serves all calls, so the cancellation of one does not end it.
      this.starting ??= ensureRunning(settings, this.closing.signal).finally(
        () => (this.starting = undefined),
      );
      const { controller, release } = linkedController(signal);
      await Promise.race([this.starting, untilAborted(controller.signal)]).finally(release);
    }
  }

  private clientFor(note: Note): CoordinatorClient {
    if (this.current?.instance !== note.instance) {
      void this.current?.client.close();
      this.current = { instance: note.instance, client: clientOf(this.context, note) };
    }
    return this.current.client;
  }
}
