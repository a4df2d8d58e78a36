import { AppError, unknownName } from '@quarterdeck/base';
import { type ResultRow, resultRow, type ToolContext } from '@quarterdeck/mcp-core';
import type { Daemon } from '../hosts/daemon.js';
import type { Services } from '../services.js';
import { unfinishedRow } from './apply.js';
import {
  createFile,
  deleteFile,
  EXTENSIONS,
  findOwnFile,
  formatProgram,
  type Program,
  programPath,
  setAside,
} from './program-files.js';
import { listConfigs, reread } from './read.js';
import { Recorder } from './recorder.js';

/** Writes the program's file and applies that group alone. Until the daemon has it, a failure leaves no file. */
export async function addProgram(
  daemon: Daemon,
  program: Program,
  context: ToolContext<Services>,
): Promise<ResultRow> {
  const { programsDir } = context.services;
  const content = formatProgram(program);
  const change = { group: program.name, kind: 'added' } as const;
  const recorder = new Recorder(daemon, 'add_process', context);
  const row = await recorder.run(async (signal) => {
    await checkNameIsFree(daemon, program.name, signal);
    for (const extension of EXTENSIONS) {
      const file = programPath(programsDir, program.name, extension);
      createFile(file, content);
      let swapped;
      try {
        if (!(await reread(daemon, signal)).added.includes(program.name)) {
          deleteFile(file);
          continue;
        }
        await checkReadBack(daemon, program, signal);
        swapped = await recorder.swap(change, signal);
      } catch (error) {
        deleteFile(file);
        throw await afterRollback(daemon, error, 'The new file was deleted again.', signal);
      }
      return recorder.verify(change, swapped);
    }
    const unseen = new AppError('not_configured', 'supervisord found no new program in the folder.', {
      hint: "The daemon's [include] must match *.conf or *.ini in SUPERVISORD_PROGRAMS_DIR, and the daemon must run as root or as this user. If so, try another name.",
    });
    throw await afterRollback(daemon, unseen, 'The new file was deleted again.', signal);
  });
  return row ?? unfinishedRow(program.name);
}

/** Deletes a file that `addProgram` wrote, and then stops and removes its group. */
export async function removeProgram(
  daemon: Daemon,
  name: string,
  context: ToolContext<Services>,
): Promise<ResultRow> {
  const { programsDir, protection } = context.services;
  const group = name.replace(/:\*?$/, '');
  const change = { group, kind: 'removed' } as const;
  const recorder = new Recorder(daemon, 'remove_process', context);
  const row = await recorder.run(async (signal) => {
    const processes = await daemon.supervisor.listProcesses(signal);
    const members = processes.filter((process) => process.group === group);
    const isActive = members.length > 0;
    const isKnown = isActive || (await reread(daemon, signal)).added.includes(group);
    if (!isKnown) {
      const groups = [...new Set(processes.map((process) => process.group))];
      throw unknownName('program', name, groups, 'Give the name that add_process was given.');
    }
    protection.check(members, 'remove');
    const own = findOwnFile(programsDir, group);
    if (!own) throw notOurs(`'${group}' is not in a file as add_process wrote it, so it is left alone.`);
    const { putBack, discard } = setAside(own);
    let swapped;
    try {
      const { added, removed } = await reread(daemon, signal);
      if (isActive ? !removed.includes(group) : added.includes(group))
        throw notOurs(`Another file also defines '${group}'.`);
      if (isActive) swapped = await recorder.swap(change, signal);
    } catch (error) {
      putBack();
      throw await afterRollback(daemon, error, 'Its file was put back.', signal);
    }
    discard();
    return swapped ? recorder.verify(change, swapped) : resultRow(group, `Group '${group}' removed.`);
  });
  return row ?? unfinishedRow(group);
}

/** The daemon merges sections of one name, so a second one would alter somebody else's program. */
async function checkNameIsFree(daemon: Daemon, name: string, signal: AbortSignal): Promise<void> {
  const { removed } = await reread(daemon, signal);
  const configs = await listConfigs(daemon, signal);
  if (
    removed.includes(name) ||
    configs.some(({ group, shortName }) => group === name || shortName === name)
  ) {
    throw new AppError('conflict', `supervisord already has a program or group '${name}'.`, {
      hint: 'Choose another name, or call remove_process first.',
    });
  }
}

async function checkReadBack(daemon: Daemon, program: Program, signal: AbortSignal): Promise<void> {
  const members = (await listConfigs(daemon, signal)).filter(({ group }) => group === program.name);
  const isExact = members.every(
    ({ options }) =>
      options.command === program.command &&
      // Older daemons do not report the directory.
      (!program.directory || (options.directory ?? program.directory) === program.directory),
  );
  if (isExact && members.length === program.numprocs) return;
  throw new AppError('invalid_input', 'supervisord read the program differently from how it was given.', {
    hint: 'Put the command into a script and add that, or run the daemon in a UTF-8 locale.',
  });
}

/** Has the daemon forget what it read from the undone change, and gives the error to throw. */
async function afterRollback(
  daemon: Daemon,
  error: unknown,
  note: string,
  signal: AbortSignal,
): Promise<unknown> {
  await reread(daemon, signal).catch(() => undefined);
  if (!(error instanceof AppError)) return error;
  return new AppError(error.code, `${error.message} ${note}`, { hint: error.hint });
}

function notOurs(message: string): AppError {
  return new AppError('forbidden', message, {
    hint: 'Delete its section from the config files yourself, then call apply_config.',
  });
}
