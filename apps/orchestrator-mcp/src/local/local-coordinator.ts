import { CoordinatorClient, fixedToken } from '@quarterdeck/coordinator-client';
import {
  failed,
  isToolError,
  linkedController,
  networkFrom,
  type Outcome,
  type ServiceContext,
  untilAborted,
  waitAtMost,
} from '@quarterdeck/mcp-core';
import { fixedSource, type Services, servicesOn } from '../services.js';
import type { Contact } from './control.js';
import { filesIn, type Note } from './files.js';
import { type Difference, differenceFrom } from './handover.js';
import { askNoted, ensureRunning } from './reach.js';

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
  private current: { instance: string; services: Services } | undefined;

  constructor(readonly context: ServiceContext) {}

  /** Does a call's work while the process, started if need be, is held. A read survives its death. */
  async use<Data>(
    { signal, isRepeatable }: { signal: AbortSignal; isRepeatable: boolean },
    work: (services: Services) => Promise<Outcome<Data>>,
  ): Promise<Outcome<Data>> {
    const contact = await this.hold(signal);
    try {
      const services = this.servicesFor(contact.note);
      const outcome = await work(services).catch((error: unknown) => {
        if (signal.aborted || !isToolError(error)) throw error;
        return failed<Data>(error);
      });
      if (outcome.error?.code !== 'unavailable' || !(await hasEnded(contact)))
        return noting(outcome, differenceFrom(contact, this.context.settings));
      if (isRepeatable) return await this.use({ signal, isRepeatable: false }, work);
      const hint =
        `The local coordinator ended during this call (see ${filesIn(this.context.settings.home).log}), ` +
        'and the next call starts it again. Read the state with list_agent_sessions before you repeat a change.';
      return { ...outcome, error: { ...outcome.error, hint } };
    } finally {
      contact.hangUp();
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.starting?.catch(() => undefined);
    await this.current?.services.close();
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

  private servicesFor(note: Note): Services {
    if (this.current?.instance !== note.instance) {
      void this.current?.services.close();
      const source = { ...fixedSource(clientOf(this.context, note)), defaultProjectDir: workingDirectory() };
      this.current = { instance: note.instance, services: servicesOn(this.context, source) };
    }
    return this.current.services;
  }
}

/** A process that is shutting down closes its HTTP port a moment before it lets go of its holders. */
async function hasEnded({ ended }: Contact): Promise<boolean> {
  let isOver = false;
  await waitAtMost(
    ended.then(() => (isOver = true)),
    1000,
  );
  return isOver;
}
