import { type Blueprint, type JsonObject, Preparation } from '@quarterdeck/coordinator-protocol';

/** Why fields were left out. As a symbol it is neither stored nor sent. */
const IGNORED = Symbol('ignored fields');

type ReadPreparation = Preparation & { [IGNORED]?: string[] };

/**
 * The fields of an `agent.json` that prepare and check a worktree. Such keys used to be other programs',
 * so a value that does not fit is left out with a warning, and does not break the blueprint.
 */
export function readPreparation(file: JsonObject): ReadPreparation {
  const fields: JsonObject = {};
  const ignored: string[] = [];
  for (const name of Preparation.keyof().options) {
    const { data, error } = Preparation.shape[name].safeParse(file[name]);
    if (error) ignored.push(`"${name}" in its agent.json was ignored (${error.issues[0]?.message})`);
    else if (data !== undefined) fields[name] = data;
  }
  return { ...fields, ...(ignored.length > 0 && { [IGNORED]: ignored }) };
}

/** What a run's caller would be surprised to learn later. Pass the library's own object. */
export function preparationWarnings(blueprint: Blueprint & ReadPreparation, hasWorktree: boolean): string[] {
  const subject = `The blueprint "${blueprint.name}"`;
  if (hasWorktree)
    return (blueprint[IGNORED] ?? []).map((fault) => `${subject}: ${fault}. Correct that file.`);
  const commands = (['setup', 'check'] as const).filter((name) => blueprint[name]?.trim());
  if (commands.length === 0) return [];
  return [
    `${subject} has a ${commands.join(' and a ')}, which ${commands.length > 1 ? 'were' : 'was'} not run: this session has no worktree. Start one with worktree: true.`,
  ];
}
