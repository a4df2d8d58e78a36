import { AppError } from '@quarterdeck/base';
import type { ToolContext } from '@quarterdeck/mcp-core';
import type { Daemon } from '../hosts/daemon.js';
import { listNames } from '../hosts/names.js';
import type { Services } from '../services.js';
import { applyPlan, type ApplyReport, groupsNamed, planFor, reportOn } from './apply.js';
import { Copies, type Copy } from './copies.js';
import { definitionsOf, differingGroups } from './definitions.js';
import { type ConfigFiles, digestOf } from './files.js';
import type { GroupChange } from './groups.js';
import { findFiles } from './main-file.js';
import { mix } from './mix.js';
import { groupsIn, isRejection, pendingChanges, reread, unlessRejected } from './read.js';
import { type RestoredFile, restoreFiles } from './restore.js';
import { copyToStepBackTo } from './step-back.js';

export interface Rollback {
  /** What was done to the files, or why nothing was. */
  notes: string[];
  files: RestoredFile[];
  copyTime?: string;
  /** Only unapplied edits were taken back, and a group that the copy itself changed is down. */
  isStillDown?: boolean;
}

/** Restores the last good copy and applies it. */
export async function rollBack(
  daemon: Daemon,
  names: string[] | undefined,
  context: ToolContext<Services>,
): Promise<ApplyReport & Rollback> {
  const { services } = context;
  const done: Rollback = { notes: [], files: [] };
  const report = await reportOn(daemon, 'rollback_config', context, async (run) => {
    const { signal } = run;
    const pending = await pendingChanges(daemon, signal).then(
      ({ changes }) => groupsIn(changes),
      unlessRejected,
    );
    const processes = await daemon.supervisor.listProcesses(signal);
    const present = await findFiles(daemon, services, signal);
    if (!present) throw await outOfReach(daemon, signal);
    const copies = new Copies(services.home, present.main);
    const [last, ...older] = copies.all();
    if (!last) throw noCopy(run.recorder.problem);

    const defined = definitionsOf(present);
    const known = new Set([present, last, ...older].flatMap((version) => [...definitionsOf(version).keys()]));
    for (const { group } of processes) known.add(group);
    const groups = names?.flatMap((name) => groupsNamed(name, [...known]));
    const isChosen = (group: string): boolean => groups?.includes(group) ?? true;
    const changedBy = (copy: ConfigFiles): string[] =>
      differingGroups(defined, definitionsOf(copy)).filter(isChosen);
    const differs = (copy: Copy): boolean =>
      groups ? changedBy(copy).length > 0 : digestOf(copy) !== digestOf(present);

    let copy = last;
    if (pending && !pending.some(isChosen) && !differs(last)) {
      const earlier = await copyToStepBackTo(daemon, { copies, older, present, groups, processes }, signal);
      if (typeof earlier === 'string') {
        done.notes.push(
          `Nothing was rolled back: the files${groups ? ' of these groups' : ''} equal the last good copy, and that is what runs.`,
          earlier,
          older.length > 0 ? `Older copies are in ${copies.folder}.` : '',
          'If something is still down, call diagnose_process.',
        );
        run.report.pending = pending;
        return;
      }
      copy = earlier;
    }

    const [wanted, good] = [present, last].map((base) => (groups ? mix(base, copy, groups) : undefined));
    if (groups && !(wanted && good)) throw inseparable(groups);
    const affected = [...changedBy(copy), ...(pending ?? []).filter(isChosen)];
    services.protection.check(
      processes.filter(({ group }) => affected.includes(group)),
      'roll back',
    );
    // A caller who has been answered already must not find the files changed later.
    run.report.isHalted = context.signal.aborted || context.deadline.hasPassed;
    if (run.report.isHalted) return;
    const restored = wanted ?? copy;
    const { files, undo } = restoreFiles(restored, [...present.patterns, ...copy.patterns]);
    let plan: GroupChange[];
    try {
      plan = await planFor(run, (all) => all.filter(isChosen));
      if (copy !== last) {
        copies.editNotes((notes) => {
          for (const group of changedBy(copy))
            if (defined.has(group)) notes.doubts[defined.get(group)!.hash] = 'failed';
        });
        copies.save(good ?? copy);
        copies.withdraw(last);
      }
    } catch (error) {
      undo();
      await reread(daemon, signal).catch(() => undefined);
      throw undone(error, groups);
    }

    // Where the daemon cannot list its settings, nothing else shows that a log has gone back to AUTO.
    const logsOf = (version: ConfigFiles, group: string): string =>
      Object.keys(definitionsOf(version).get(group)?.settings ?? {})
        .filter((key) => key.endsWith('_logfile'))
        .sort()
        .join();
    for (const group of changedBy(copy)) {
      const isMissed = pending?.includes(group) === false && !plan.some((step) => step.group === group);
      if (isMissed && logsOf(present, group) !== logsOf(copy, group)) plan.push({ group, kind: 'changed' });
    }
    if (plan.length > 0) {
      const note = {
        digest: digestOf(restored),
        groups: plan.map(({ group }) => group),
        time: Date.now() / 1000,
      };
      await run.recorder.record(() => copies.editNotes((notes) => void (notes.restored = note)));
    } else {
      const further = await copyToStepBackTo(
        daemon,
        { copies, older, present: restored, groups, processes },
        signal,
      );
      done.isStillDown = typeof further !== 'string';
    }
    Object.assign(done, { files, copyTime: copy.time });
    const spliced = wanted?.spliced ?? [];
    done.notes.push(
      copy === last
        ? ''
        : 'The last good copy runs already, but a group that it changed has failed or is stopped, so this goes back to the version before.',
      files.length > 0
        ? `Restored the copy of ${copy.time}${files.some(({ kept_as }) => kept_as) ? '; what it replaced is kept beside the files' : ''}.`
        : `The files already equalled the copy of ${copy.time}.`,
      files.length > 0 && spliced.length > 0
        ? `Only the sections of these groups were restored in ${listNames(spliced)}; the other edits there remain.`
        : '',
    );
    await applyPlan(run, plan);
  });
  return { ...report, ...done };
}

async function outOfReach(daemon: Daemon, signal: AbortSignal): Promise<AppError> {
  const byHand = 'Or undo the edit by hand, and call apply_config.';
  const [cause, repair] = daemon.isApiOnly
    ? ['SUPERVISORD_API_ONLY forbids reading its files', 'Unset it, so that copies are kept from now on.']
    : (await daemon.sharesFiles(signal))
      ? ['its supervisord.conf could not be identified', 'Set SUPERVISORD_CONFIG to that file.']
      : [
          "it does not provably share this machine's files",
          "Run this server on the daemon's host, as root or as the daemon's user.",
        ];
  return new AppError('not_configured', `This daemon cannot be rolled back: ${cause}. Nothing was changed.`, {
    hint: `${repair} ${byHand}`,
  });
}

function noCopy(problem: string | undefined): AppError {
  const cause =
    problem ?? 'They were never seen to match what the daemon runs, other than after a failed apply.';
  return new AppError('not_found', `There is no good copy of this daemon's files. ${cause}`, {
    hint: 'Undo the edit by hand, and call apply_config. A copy is kept once that succeeds.',
  });
}

function inseparable(groups: string[]): AppError {
  return new AppError(
    'conflict',
    `${listNames(groups)} cannot be rolled back alone: the edit also concerns other groups, as one to [include], to a group's programs or to the shared environment does. Nothing was changed.`,
    { hint: 'Name those groups too, or leave out groups.' },
  );
}

function undone(error: unknown, groups: string[] | undefined): unknown {
  if (!isRejection(error)) return error;
  return new AppError(error.code, `The rollback was undone, as even after it ${error.message}`, {
    hint: groups ? 'Leave out groups to restore every file.' : error.hint,
  });
}
