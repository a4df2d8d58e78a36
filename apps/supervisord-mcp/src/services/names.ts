import { ToolError, unknownName } from '@quarterdeck/mcp-core';
import { Fault, type ProcessInfo, type SupervisordClient } from '@quarterdeck/supervisord-client';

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
  const all = await supervisor.listProcesses(signal);
  const groupName = name.replace(/:\*?$/, '');
  const members = all.filter(({ group }) => group === groupName);
  const namesakes = all.filter(({ shortName }) => shortName === name);
  const outsiders = namesakes.filter((process) => !members.includes(process));
  const readings = [
    ...(members.length > 0 ? [`${groupName}:*`] : []),
    ...outsiders.map((process) => process.name),
  ];
  if (readings.length > 1) throw ambiguous(`"${name}" has several meanings.`, readings);
  if (readings.length === 1) return members.length > 0 ? members : outsiders;
  const known = all.flatMap((process) => [process.name, process.group]);
  throw unknownName('process or group', name, known, 'Call list_processes for all of them.');
}

export async function resolveOne(
  supervisor: SupervisordClient,
  name: string,
  signal: AbortSignal,
): Promise<ProcessInfo> {
  const processes = await resolveName(supervisor, name, signal);
  if (processes.length === 1) return processes[0]!;
  throw ambiguous(
    `"${name}" is a group of ${processes.length} processes.`,
    processes.map((process) => process.name),
  );
}

function ambiguous(message: string, candidates: string[]): ToolError {
  const rest = candidates.length > 20 ? ` and ${candidates.length - 20} more` : '';
  return new ToolError('ambiguous', message, {
    hint: `Name one of: ${candidates.slice(0, 20).join(', ')}${rest}.`,
  });
}
