import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { accountVariables, type RunningRunner } from '@quarterdeck/agent-runner';
import { acceptToken, type Authenticate, newToken } from '@quarterdeck/auth';
import {
  Deadline,
  ensureHome,
  packageInfo,
  pollUntil,
  type ServiceContext,
  sleep,
  untilAborted,
} from '@quarterdeck/base';
import { coordinatorAuthentication, startCoordinator } from '@quarterdeck/coordinator';
import { fixedToken } from '@quarterdeck/coordinator-client';
import { tryLock } from '@quarterdeck/database';
import { startRunnerWithFacade } from '../runner.js';
import { IDLE_TIME_SETTING } from '../settings.js';
import { type Respond, serveControl } from './control.js';
import { filesIn, type PidFile, readPidFile, writePidFile } from './files.js';
import { REVISION } from './handover.js';
import { Lifetime } from './lifetime.js';
import { accountFingerprintsOf, fingerprintsOf } from './process-settings.js';
import { watchProgram } from './program.js';

/** A client that looks whether the lock is free takes it for a moment. */
const LOCK_WAIT_MS = 1000;
/** A write that waits longer than this meets another program's lock on the database. */
const WRITE_WAIT_MS = 1000;

type Defer = (cleanUp: () => unknown) => void;

/** Runs coordinator and runner until they are idle or stopped. It returns at once if another process does. */
export async function runInBackground(context: ServiceContext, signal: AbortSignal): Promise<void> {
  const { settings, logger } = context;
  if (settings.problem) throw settings.problem;
  const files = filesIn(ensureHome(settings.home));
  const { value: lock } = await pollUntil(() => tryLock(files.lifeLock), Boolean, {
    deadline: Deadline.in(LOCK_WAIT_MS),
  });
  if (!lock) return logger.notice('another process serves this home folder');

  const cleanUps: (() => unknown)[] = [() => lock.release()];
  try {
    await serve(context, signal, (cleanUp) => cleanUps.unshift(cleanUp));
  } finally {
    for (const cleanUp of cleanUps) {
      try {
        await cleanUp();
      } catch (error) {
        logger.warn('a step of the shutdown failed', { error });
      }
    }
  }
}

async function serve(context: ServiceContext, signal: AbortSignal, defer: Defer): Promise<void> {
  const { settings, logger, redactor } = context;
  const { home } = settings;
  const idleMs = settings.get(IDLE_TIME_SETTING);
  const identity = { key: newToken(), instance: randomUUID() };
  redactor.add(identity.key);
  defer(() => readPidFile(home)?.instance === identity.instance && fs.rmSync(filesIn(home).pidFile));

  const authenticateOthers = coordinatorAuthentication(context, { noAuth: false });
  const authenticate: Authenticate = async (token) =>
    (await acceptToken(identity.key)(token)) ?? authenticateOthers(token);
  authenticate.close = authenticateOthers.close;
  const coordinator = await startCoordinator(context, {
    host: '127.0.0.1',
    port: 0,
    isLocal: true,
    authenticate,
  });
  defer(() => coordinator.close());
  const { url, database } = coordinator;
  const canWrite = await coordinator.canWriteWithin(WRITE_WAIT_MS);
  const closing = new AbortController();
  let runner: RunningRunner | undefined;
  const runnerStart = startRunnerWithFacade(context, {
    urls: [new URL(url)],
    signal: AbortSignal.any([signal, closing.signal]),
    credentials: fixedToken(identity.key),
    isShared: true,
  }).then((started) => (runner = started));
  defer(async () => {
    closing.abort();
    await Promise.allSettled([runnerStart]);
    await runner?.close();
  });
  // The runner needs a write to register. Until that works, reads are served and changes fail with the cause.
  if (canWrite) await runnerStart;
  const activeRuns = (): number => runner?.activeRuns() ?? 0;

  // With its database down the process can do nothing about queued runs, so they are no reason to stay.
  const hasWork = async (): Promise<boolean> =>
    activeRuns() > 0 || !(await coordinator.isIdle().catch(() => true));
  const lifetime = new Lifetime({ hasWork, requestCount: () => coordinator.clientRequestCount() }, idleMs);
  void untilAborted(signal).then(() => lifetime.end('signal'));
  void runnerStart
    .then(({ done }) => done)
    .catch((error: unknown) => closing.signal.aborted || logger.warn('the runner failed', { error }))
    .then(() => lifetime.end('the runner ended'));
  const onAbandoned = (): void => void lifetime.endIfUnused('its client left');
  process.on('SIGUSR2', onAbandoned);
  defer(() => process.off('SIGUSR2', onAbandoned));

  const facts = {
    instance: identity.instance,
    version: packageInfo().version,
    revision: REVISION,
    fingerprints: fingerprintsOf(settings, identity.key),
    account_fingerprints: accountFingerprintsOf(accountVariables(settings), settings, identity.key),
    started_at: new Date().toISOString(),
    started_by: settings.env.QUARTERDECK_STARTED_BY,
    database,
  };
  const respond: Respond = async (command, ended) => {
    if (lifetime.signal.aborted) return undefined;
    const state = { ...facts, active_runs: activeRuns(), calls: lifetime.calls };
    if (command === 'hold') return lifetime.hold(ended) ? state : undefined;
    const has_work = await hasWork();
    if (command === 'stop') await lifetime.endIfUnused('asked to stop');
    if (command === 'force-stop') lifetime.end('forced to stop');
    return { ...state, has_work, stopping: lifetime.signal.aborted };
  };
  const control = await serveControl(identity.key, respond);
  defer(() => control.close());

  const pidFile = { pid: process.pid, url, control_port: control.port, ...identity };
  writePidFile(home, pidFile);
  logger.notice('listening', { url, database });
  await watch(home, pidFile, lifetime, Math.min(idleMs / 4, 1000));
  logger.notice('stopping', { reason: lifetime.signal.reason });
}

async function watch(home: string, pidFile: PidFile, lifetime: Lifetime, intervalMs: number): Promise<void> {
  const lockId = (): number | undefined =>
    fs.statSync(filesIn(home).lifeLock, { throwIfNoEntry: false })?.ino;
  const ourLock = lockId();
  const isOutdated = watchProgram();
  while (!lifetime.signal.aborted) {
    // With the lock's file gone, nothing keeps a second process from starting.
    if (lockId() !== ourLock) return lifetime.end('its lock file was removed');
    if (readPidFile(home)?.instance !== pidFile.instance) writePidFile(home, pidFile);
    await (isOutdated()
      ? lifetime.endIfUnused('its program or its Node was replaced')
      : lifetime.endIfIdle());
    await sleep(intervalMs, lifetime.signal).catch(() => undefined);
  }
}
