import { isAppError, messageOf, toAppError } from '@quarterdeck/base';
import type { ResultRow, ToolContext } from '@quarterdeck/mcp-core';
import type { Daemon } from '../hosts/daemon.js';
import type { Services } from '../services.js';
import { addToJournal } from './changes.js';
import { Copies, type Notes } from './copies.js';
import { type Definitions, definitionsOf } from './definitions.js';
import { type GroupChange, type Swap, swapGroup, verifyGroup } from './groups.js';
import { findFiles } from './main-file.js';

/** Swaps and verifies groups for one call, and keeps the journal and the copies. Neither can make it fail. */
export class Recorder {
  /** Why the home folder could not take a record. */
  problem: string | undefined;
  /** Whether each group of the change has come up. */
  private readonly isUp = new Map<string, boolean>();
  private files: { copies: Copies; defined: Definitions } | undefined;

  constructor(
    private readonly daemon: Daemon,
    private readonly tool: string,
    private readonly context: ToolContext<Services>,
  ) {}

  /** Runs the work in the daemon's queue, with a look at the files before and after. */
  run<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T | undefined> {
    const { daemon, context } = this;
    const { services } = context;
    return services.configQueue.run(daemon, context, async (signal) => {
      await services.configWatcher.look(daemon, services).catch((error: unknown) => {
        // A daemon that does not answer would only be waited for twice.
        if (isAppError(error, 'unavailable', 'timeout')) throw error;
        this.problem = reasonOf(error);
      });
      try {
        return await work(signal);
      } finally {
        const hasSucceeded = [...this.isUp.values()].every(Boolean);
        const verified = hasSucceeded ? [...this.isUp.keys()] : [];
        if (this.isUp.size > 0)
          await this.record(() => services.configWatcher.look(daemon, services, verified));
      }
    });
  }

  /** Names the groups to come, since half a change is not a good version. */
  expect(plan: GroupChange[]): void {
    for (const { group } of plan) this.isUp.set(group, false);
  }

  async swap(change: GroupChange, signal: AbortSignal): Promise<Swap> {
    const { daemon, tool } = this;
    const { services } = this.context;
    const { group, kind } = change;
    this.isUp.set(group, false);
    // The doubt comes first, so that it holds for other servers and if this one is killed.
    await this.record(async () => {
      const local = this.files ? undefined : await findFiles(daemon, services, signal);
      if (local)
        this.files = { copies: new Copies(services.home, local.main), defined: definitionsOf(local) };
      this.doubt(group, 'failed');
    });
    const time = Date.now() / 1000;
    const swapped = await swapGroup(daemon, change, signal);
    await this.record(() => {
      addToJournal(daemon, services, { time, group, detail: `${kind} by ${tool}` });
      // Otherwise it would pass for someone else's change, and half of a failed apply would be kept.
      const settings = this.files?.defined.get(group)?.settings;
      this.files?.copies.editNotes((notes) => {
        notes.running = notes.running.filter((seen) => seen.group !== group);
        if (settings) notes.running.push({ group, settings, traits: [] });
      });
    });
    return swapped;
  }

  async verify(change: GroupChange, swapped: Swap): Promise<ResultRow> {
    const { group } = change;
    const { supervisor, probes } = this.daemon;
    const { row, isUp } = await verifyGroup(this.daemon, change, swapped, this.context);
    this.isUp.set(group, isUp);
    await this.record(async () => {
      if (row.success) return this.doubt(group, isUp ? undefined : 'unverified');
      const { signal } = this.context;
      const members = (await supervisor.listProcesses(signal)).filter((process) => process.group === group);
      if ((await probes.assign(members, signal)).size > 0) this.doubt(group, 'failed_probed');
    });
    return row;
  }

  private doubt(group: string, doubt: Notes['doubts'][string] | undefined): void {
    const hash = this.files?.defined.get(group)?.hash;
    if (!hash) return;
    this.files?.copies.editNotes(({ doubts }) => {
      delete doubts[hash];
      if (doubt) doubts[hash] = doubt;
    });
  }

  /** Writes to the home folder. A full disk must not hold up a repair. */
  async record(work: () => unknown): Promise<void> {
    try {
      await work();
    } catch (error) {
      this.problem = reasonOf(error);
    }
  }
}

const reasonOf = (error: unknown): string => toAppError(error)?.message ?? `${messageOf(error)}.`;
