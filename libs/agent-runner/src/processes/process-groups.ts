import {
  type ChildProcess,
  type ChildProcessWithoutNullStreams,
  spawn,
  type StdioOptions,
} from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import {
  AppError,
  Deadline,
  findProgram,
  isRecord,
  parseJson,
  pollUntil,
  systemCode,
  toAppError,
  treeOf,
  waitAtMost,
} from '@quarterdeck/base';
import type { Command } from '../agents/command-line.js';
import { processTable } from './process-table.js';

/** Inherited by a group's members, so that they are recognised once their leader is gone. */
const MARK = 'QUARTERDECK_PROCESS_MARK';
const RECORD_FILE = /^group-([1-9]\d+|[2-9])\.json$/;
const KILL_WAIT_MS = 2000;

export interface ProcessGroup {
  child: ChildProcessWithoutNullStreams;
  /** Makes `end` also end the groups that this group's members have started by now. */
  adoptDescendants(): void;
  /** SIGTERM, and SIGKILL for what outlasts the grace. */
  end(): Promise<void>;
}

export function locateProgram(program: string, cwd: string, searchPath: string | undefined): string {
  const file = findProgram(program.includes('/') ? path.resolve(cwd, program) : program, searchPath);
  if (file) return file;
  const fault = program.includes('/') ? 'is not an executable file' : "is not on the runner's PATH";
  throw new AppError('not_configured', `${program} ${fault}.`, {
    hint: 'Install it or give its full path, then try again.',
    reason: 'program_missing',
  });
}

/** Starts programs in groups of their own, and records each in a folder until it has ended. */
export class ProcessGroups {
  constructor(
    private readonly folder: string,
    private readonly graceMs: number,
  ) {}

  /** @param takeChannel If given, the program gets Node's channel for messages as its descriptor 3. */
  async start(
    [program, ...args]: Command,
    cwd: string,
    env: Record<string, string>,
    takeChannel?: (child: ChildProcess) => void,
  ): Promise<ProcessGroup> {
    const file = locateProgram(program, cwd, env.PATH);
    const mark = randomUUID();
    let child: ChildProcessWithoutNullStreams;
    try {
      const stdio: StdioOptions = takeChannel ? ['pipe', 'pipe', 'pipe', 'ipc'] : 'pipe';
      const options = { cwd, env: { ...env, [MARK]: mark }, detached: true, stdio };
      child = spawn(file, args, options) as ChildProcessWithoutNullStreams;
      if (child.pid === undefined) await once(child, 'spawn');
      takeChannel?.(child);
    } catch (error) {
      throw new AppError('not_configured', `${program} could not be started: ${explain(error)}.`, {
        hint: 'Correct that, then try again.',
        cause: error,
      });
    }
    const pid = Number(child.pid);
    const exited = new Promise((resolve) => child.once('exit', resolve));
    // A program that exits without reading its input is no reason for the runner to crash.
    child.stdin.on('error', () => undefined);
    const record = path.join(this.folder, `group-${pid}.json`);
    const groups = new Set([pid]);
    const end = async (): Promise<void> => {
      await endGroups([...groups], this.graceMs, exited);
      for (const pipe of [child.stdin, child.stdout, child.stderr]) pipe.destroy();
      if (fs.existsSync(record)) fs.rmSync(record, { force: true });
    };
    try {
      fs.writeFileSync(record, JSON.stringify({ mark, birth: processTable.startTimeOf(pid) }));
    } catch (error) {
      await end();
      throw toAppError(error, record) ?? error;
    }
    return { child, end, adoptDescendants: () => groupsUnder(pid).forEach((group) => groups.add(group)) };
  }

  /** The files in which groups are recorded. */
  recordFiles(): string[] {
    return fs.readdirSync(this.folder).filter((name) => RECORD_FILE.test(name));
  }

  /** Ends the groups that a killed runner recorded, and counts them. A process id that was reused is left alone. */
  async endLeftovers(): Promise<number> {
    const files = this.recordFiles();
    const leftovers = files.flatMap((name) => {
      const group = Number(RECORD_FILE.exec(name)?.[1]);
      const record = parseJson(fs.readFileSync(path.join(this.folder, name), 'utf8'));
      return isRecord(record) && isStillOurs(group, record) ? [group] : [];
    });
    await endGroups(leftovers.flatMap(groupsUnder), this.graceMs);
    for (const name of files) fs.rmSync(path.join(this.folder, name), { force: true });
    return leftovers.length;
  }
}

function explain(error: unknown): string {
  const code = systemCode(error) ?? 'unknown cause';
  const causes: Record<string, string> = {
    ENOENT: 'the interpreter in its first line is missing',
    E2BIG: 'its arguments are too long',
    ERR_INVALID_ARG_VALUE: 'an argument or variable holds a NUL character',
  };
  return causes[code] ?? code;
}

function isStillOurs(group: number, { mark, birth }: Record<string, unknown>): boolean {
  if (birth && processTable.startTimeOf(group) === birth) return true;
  return processTable
    .living()
    .filter((entry) => entry.group === group)
    .some(({ pid }) => processTable.environmentOf(pid).includes(`${MARK}=${String(mark)}`));
}

/** The group, and those of its members' descendants: agents run their commands in new groups. */
function groupsUnder(group: number): number[] {
  const living = processTable.living();
  const members = living.filter((entry) => entry.group === group);
  return [...new Set(treeOf(members, living).map((entry) => entry.group))];
}

function signalGroups(groups: number[], signal: NodeJS.Signals | 0): number[] {
  return groups.filter((group) => {
    try {
      return process.kill(-group, signal);
    } catch {
      return false;
    }
  });
}

async function endGroups(groups: number[], graceMs: number, leaderExit?: Promise<unknown>): Promise<void> {
  let left = signalGroups(groups, 'SIGTERM');
  const isOver = (): Promise<boolean> => {
    left = signalGroups(left, 0);
    return Promise.resolve(left.length === 0 || !processTable.living().some((e) => left.includes(e.group)));
  };
  const endsBy = async (deadline: Deadline): Promise<boolean> =>
    (await pollUntil(isOver, Boolean, { deadline, intervalMs: 5, maxIntervalMs: 100 })).done;
  const deadline = Deadline.in(graceMs);
  if (leaderExit) await waitAtMost(leaderExit, graceMs);
  if (await endsBy(deadline)) return;
  signalGroups(left, 'SIGKILL');
  await endsBy(Deadline.in(KILL_WAIT_MS));
}
