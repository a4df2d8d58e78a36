import { AppError, type ServiceContext, toAppError, unlessAborted, waitAtMost } from '@quarterdeck/base';
import { CLIENT_SETTINGS, CoordinatorClient, fixedToken } from '@quarterdeck/coordinator-client';
import { networkFrom } from '@quarterdeck/http';
import { failed, type Outcome } from '@quarterdeck/mcp-core';
import type { CallKind, Connect, CoordinatorSource } from '../facade/services.js';
import type { ControlConnection } from '../local/control.js';
import { filesIn, type PidFile } from '../local/files.js';
import {
  anyDifferenceFrom,
  type Difference,
  differenceFrom,
  mayLackSandbox,
  shouldReplace,
} from '../local/handover.js';
import { ensureRunning, sendToRunning, stopIfUnused } from '../local/process.js';

export function clientOf({ settings, redactor }: ServiceContext, { url, key }: PidFile): CoordinatorClient {
  redactor.addRotating(key);
  return new CoordinatorClient({
    url,
    credentials: fixedToken(key),
    network: networkFrom(settings),
    timeoutMs: settings.get(CLIENT_SETTINGS.timeoutMs),
  });
}

function withDifference<Data>(outcome: Outcome<Data>, difference: Difference | undefined): Outcome<Data> {
  if (!difference) return outcome;
  const notice = `${difference.detail} ${difference.repair}`;
  const { error, message } = outcome;
  if (error) return { ...outcome, error: { ...error, hint: `${error.hint} ${notice}` } };
  return { ...outcome, status: 'warning', message: `${message} ${notice}` };
}

/** The reply's hint goes on with how the process differs, and how to replace it. */
const sandboxNotAssured = (): AppError =>
  new AppError(
    'not_configured',
    'Your settings ask for a sandbox, which the running process might not give.',
    {
      hint: 'Nothing was started.',
      reason: 'sandbox_unavailable',
    },
  );

/** The coordinator in this home folder's background process, which the first call starts. */
export class LocalCoordinator implements CoordinatorSource {
  private readonly closing = new AbortController();
  private starting: Promise<void> | undefined;
  private current: { instance: string; client: CoordinatorClient } | undefined;

  constructor(private readonly context: ServiceContext) {}

  /** Keeps the process alive for the call, from the call's first need of it to the call's end. */
  async use<Data>(
    work: (connect: Connect) => Promise<Outcome<Data>>,
    { signal, isRepeatable, startsRun }: CallKind,
    // A call that only reads starts no agent, so whose keys the process has is nothing to it.
    mayStartAgent = !isRepeatable,
  ): Promise<Outcome<Data>> {
    const controls: ControlConnection[] = [];
    // A wait connects again after an outage, and so carries on with the next process.
    const connect: Connect = async (until) => {
      const control =
        controls.find((held) => held.isOpen()) ??
        (await (controls.length === 0 ? this.holdSuitable(until, mayStartAgent) : this.hold(until)));
      controls.unshift(control);
      if (startsRun && controls.length === 1 && (await mayLackSandbox(control, this.context.settings)))
        throw sandboxNotAssured();
      return this.clientFor(control.pidFile);
    };
    try {
      const outcome = await work(connect).catch((error: unknown) => {
        const explained = toAppError(error);
        if (signal.aborted || !explained) throw error;
        return failed<Data>(explained);
      });
      const [last] = controls;
      if (!last) return outcome;
      // A process that is shutting down closes its HTTP port a moment before its control connections.
      if (outcome.error?.code === 'unavailable') await waitAtMost(last.ended, 1000);
      const compare = mayStartAgent ? anyDifferenceFrom : differenceFrom;
      if (outcome.error?.code !== 'unavailable' || last.isOpen())
        return withDifference(outcome, compare(last, this.context.settings));
      if (isRepeatable) return await this.use(work, { signal, isRepeatable: false }, mayStartAgent);
      const hint =
        `The local coordinator ended during this call (see ${filesIn(this.context.settings.home).log}), ` +
        'and the next call starts it again. Read the state with list_agent_sessions before you repeat a change.';
      return { ...outcome, error: { ...outcome.error, hint } };
    } finally {
      for (const control of controls) control.close();
    }
  }

  async close(): Promise<void> {
    this.closing.abort();
    await this.starting?.catch(() => undefined);
    await this.current?.client.close();
  }

  /** Replaces an unused process that is older or has other keys. It tries once, so that two clients cannot fight. */
  private async holdSuitable(signal: AbortSignal, mayStartAgent: boolean): Promise<ControlConnection> {
    const control = await this.hold(signal);
    if (!shouldReplace(control, this.context.settings, mayStartAgent)) return control;
    control.close();
    await stopIfUnused(control.pidFile);
    return this.hold(signal);
  }

  private async hold(signal: AbortSignal): Promise<ControlConnection> {
    const { settings } = this.context;
    for (;;) {
      signal.throwIfAborted();
      const control = await sendToRunning(settings.home, 'hold');
      if (control) return control;
      // One start serves all calls, so the cancellation of one does not end it.
      this.starting ??= ensureRunning(settings, this.closing.signal).finally(
        () => (this.starting = undefined),
      );
      await unlessAborted(this.starting, signal);
    }
  }

  private clientFor(pidFile: PidFile): CoordinatorClient {
    if (this.current?.instance !== pidFile.instance) {
      void this.current?.client.close();
      this.current = { instance: pidFile.instance, client: clientOf(this.context, pidFile) };
    }
    return this.current.client;
  }
}
