import { AppError, isAppError, listSome, matchesGlob, nearestNames, unknownName } from '@quarterdeck/base';
import { Fault, type ProcessInfo, type SupervisordClient } from '@quarterdeck/supervisord-client';

export type Named = Pick<ProcessInfo, 'name' | 'group' | 'shortName'>;

/** The processes that a name means: at least one. */
export async function resolveName(
  supervisor: SupervisordClient,
  name: string,
  signal: AbortSignal,
): Promise<ProcessInfo[]> {
  // Asking for one process is far cheaper than listing hundreds. XML cannot carry every character.
  if (!/\p{C}/u.test(name)) {
    const [exact] = await supervisor.getProcesses([name], signal);
    if (exact && !(exact instanceof Fault)) return [exact];
  }
  return selectByName(await supervisor.listProcesses(signal), name);
}

/** The rows that a name means: at least one. Any real name outranks `all` and globs. */
export function selectByName<Row extends Named>(rows: Row[], name: string): Row[] {
  const groupName = withoutMembers(name);
  const exact = rows.find((row) => row.name === name);
  if (exact) return [exact];
  const members = rows.filter(({ group }) => group === groupName);
  const outsiders = rows.filter(
    ({ group, shortName }) => group !== groupName && (shortName === name || `${group}:${shortName}` === name),
  );
  const readings = [...(members.length > 0 ? [`${groupName}:*`] : []), ...outsiders.map((row) => row.name)];
  if (readings.length > 1) throw ambiguous(`"${name}" has several meanings.`, readings);
  if (readings.length === 1) return members.length > 0 ? members : outsiders;
  const matches = rows.filter((row) => canMean(name, row));
  if (matches.length > 0) return matches;
  throw unknownProcess(rows, name);
}

/** A misspelt member is near its short name only, but the hint gives the full name. */
function unknownProcess(rows: Named[], name: string): AppError {
  const known = rows.flatMap((row) => [row.name, row.group, row.shortName]);
  const fullNames = nearestNames(name, known).flatMap((near) => {
    const members = rows.filter(({ shortName }) => shortName === near);
    return members.length > 0 ? members.map((row) => row.name) : [near];
  });
  const nearest = fullNames.length > 0 ? `Nearest: ${[...new Set(fullNames)].slice(0, 5).join(', ')}. ` : '';
  const nextStep = 'Call list_processes for all of them, or reload_config for those not yet applied.';
  return unknownName('process or group', name, [], nearest + nextStep);
}

/** For a filter, which refuses nothing: an unknown name leaves no row, and an ambiguous one all its meanings. */
export function filterByName<Row extends Named>(rows: Row[], name: string): Row[] {
  try {
    return selectByName(rows, name);
  } catch (error) {
    if (!isAppError(error)) throw error;
    return rows.filter((row) => canMean(name, row));
  }
}

/** Whether any reading of a name, be it a process, a group, a glob or `all`, takes in this row. */
export function canMean(name: string, { group, shortName }: Named): boolean {
  return (
    name === 'all' ||
    matchesGlob(group, withoutMembers(name)) ||
    matchesGlob(shortName, name) ||
    (name.includes(':') && matchesGlob(`${group}:${shortName}`, name))
  );
}

/** The one process among those that `name` means. */
export function onlyOne(processes: ProcessInfo[], name: string): ProcessInfo {
  if (processes.length === 1) return processes[0]!;
  throw ambiguous(
    `"${name}" means ${processes.length} processes.`,
    processes.map((process) => process.name),
  );
}

export function listNames(names: string[]): string {
  return listSome(names, 20);
}

function withoutMembers(name: string): string {
  return name.replace(/:\*?$/, '');
}

function ambiguous(message: string, candidates: string[]): AppError {
  return new AppError('ambiguous', message, { hint: `Name one of: ${listNames(candidates)}.` });
}
