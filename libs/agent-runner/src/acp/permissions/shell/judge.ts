import path from 'node:path';
import { equalsRule } from '../commands.js';
import { foldersAt, joined } from '../paths.js';
import { type FileRules, objectionToFile } from '../policy-files.js';
import { readCommandLine } from './read.js';
import { matches, type ProgramRule, programRule } from './rules.js';
import { type Command, Objection, type Step, unreadable, type Word } from './steps.js';
import { wrappedScript } from './wrappers.js';

/** @limit The parts of a command that the policy reads. One with more is denied. */
const MOST_STEPS = 1000;
const MOST_FOLDERS = 32;
const MOST_SHELLS = 4;

/** A folder outside the project, or one that cannot be told. */
const ELSEWHERE = Symbol('elsewhere');
/** Every folder that the shell may be in: a `cd` can fail, and a link gives a folder two names. */
type Folders = (string | typeof ELSEWHERE)[];

/** Where the shell may be after a step has succeeded, and after it has failed. */
interface Outcome {
  succeeded: Folders;
  failed: Folders;
}

interface Rules extends FileRules {
  commands: string[];
}

const MOVES =
  /^(?:(?:builtin|command|eval|time|noglob|nocorrect|-) .*\b)?(?:cd|chdir|pushd|popd)(?![\w./-])/s;

const either = (folders: Folders): Outcome => ({ succeeded: folders, failed: folders });

function union(...lists: Folders[]): Folders {
  const folders = [...new Set(lists.flat())];
  if (folders.length > MOST_FOLDERS) throw unreadable(undefined, 'it changes folder too often');
  return folders;
}

const startsOf = (file: string, folders: Folders): Folders => (path.isAbsolute(file) ? ['/'] : folders);

/** The folder of a plain `cd FOLDER`. With `-`, `+1` or a second argument, shells go elsewhere. */
function cdTarget([program, ...rest]: Word[]): string | undefined {
  const [target, ...more] = rest[0]?.value === '--' ? rest.slice(1) : rest;
  const isPlain = program?.value === 'cd' && more.length === 0 && /^[^-+]/.test(target?.value ?? '');
  // The agent inherits our CDPATH, in which a shell looks first for a bare name.
  const isSearched = Boolean(process.env.CDPATH) && !/^(?:\/|\.\.?(?:\/|$))/.test(target?.value ?? '');
  return isPlain && !isSearched ? target?.value : undefined;
}

/** Follows one command line, and throws an `Objection` at the first part that is not allowed. */
class Judge {
  private readonly programs: ProgramRule[];
  private readonly allowsAll: boolean;
  private steps = 0;
  private shells = 0;

  constructor(private readonly rules: Rules) {
    this.programs = rules.commands.flatMap((rule) => programRule(rule) ?? []);
    this.allowsAll = rules.commands.some((rule) => rule.trim() === '*');
  }

  async step(step: Step, folders: Folders): Promise<Outcome> {
    if (++this.steps > MOST_STEPS) throw unreadable(undefined, 'it has too many parts');
    switch (step.kind) {
      case 'command':
        return this.command(step, folders);
      case 'chain':
        return this.chain(step.steps, step.operators, folders);
      case 'list':
        return either(await this.list(step.steps, folders));
      case 'subshell':
        await this.list(step.steps, folders);
        break;
      case 'loop':
        this.feature(step.text, 'a loop');
        if ((await this.list(step.steps, folders)).length > folders.length) {
          throw unreadable(step.text, 'put a cd in a loop in parentheses');
        }
        break;
      case 'feature':
        this.feature(step.text, step.name);
        break;
      default:
        await this.file(step, folders);
    }
    return either(folders);
  }

  private feature(text: string, name: string): void {
    if (!this.allowsAll) throw new Objection(text, `${name}, which only the rule * allows`);
  }

  private async list(steps: Step[], start: Folders): Promise<Folders> {
    let folders = start;
    for (const step of steps) {
      const { succeeded, failed } = await this.step(step, folders);
      folders = union(folders, succeeded, failed);
    }
    return folders;
  }

  private async chain(steps: Step[], operators: readonly string[], start: Folders): Promise<Outcome> {
    let { succeeded, failed }: Outcome = { succeeded: start, failed: [] };
    for (const [at, step] of steps.entries()) {
      const isFallback = operators[at - 1] === '||';
      const next = await this.step(step, isFallback ? failed : succeeded);
      succeeded = isFallback ? union(succeeded, next.succeeded) : next.succeeded;
      failed = isFallback ? next.failed : union(failed, next.failed);
    }
    return { succeeded, failed };
  }

  private async file({ kind, text, file }: Extract<Step, { file: string }>, folders: Folders): Promise<void> {
    const objections = await Promise.all(
      startsOf(file, folders).map(async (folder) =>
        folder === ELSEWHERE
          ? 'it may be outside the project folder'
          : objectionToFile(kind, joined(folder, file), this.rules),
      ),
    );
    const objection = objections.find(Boolean);
    if (!objection) return;
    const hint = objections.every(Boolean) ? '' : ' (it depends on whether a cd succeeds: join them with &&)';
    throw new Objection(text, `${kind === 'edit' ? 'an edit' : 'a read'}: ${objection}${hint}`);
  }

  private async command(command: Command, folders: Folders): Promise<Outcome> {
    const { text, words, before, redirections } = command;
    await this.list(before, folders);
    const hasRule = this.programs.some((rule) => matches(rule, words));
    const program = words.findIndex((word) => !word.isAssignment);
    const spelled = words.slice(Math.max(program, 0)).map((word) => word.value ?? word.text);

    if (MOVES.test(spelled.join(' '))) {
      const entered = await this.enter(cdTarget(words), folders);
      if (entered) return { succeeded: entered, failed: folders };
      if (hasRule || this.allowsAll) return either(union(folders, [ELSEWHERE]));
      throw new Objection(
        text,
        'not in permissions.commands, nor a plain cd that is sure to stay in the project',
      );
    }
    if (!this.allowsAll && folders.includes(ELSEWHERE))
      throw new Objection(text, 'run outside the project folder');
    const isText = words.length === 1 && words[0]?.value === 'cat' && redirections === 'text';
    if (hasRule || isText || (await this.wrapper(words, folders))) return either(folders);

    if (!this.allowsAll) {
      const hint = words[0]?.isAssignment ? ' (a rule must name the variables that it sets)' : '';
      throw new Objection(text, `not in permissions.commands${hint}`);
    }
    const name = words[program];
    if (name && name.value === undefined && !/^~[\w./-]*$/.test(name.text)) {
      throw unreadable(text, 'name the program in full');
    }
    return either(folders);
  }

  /** Undefined unless it stays in the project, and out of its control folders: a shell may stay there for later commands. */
  private async enter(target: string | undefined, folders: Folders): Promise<Folders | undefined> {
    if (target === undefined) return undefined;
    const entered: Folders[] = [];
    for (const folder of startsOf(target, folders)) {
      if (folder === ELSEWHERE) return undefined;
      const destination = joined(folder, target);
      if (await objectionToFile('edit', destination, { ...this.rules, edit: true })) return undefined;
      entered.push(await foldersAt(this.rules.folder, destination));
    }
    return union(...entered);
  }

  /** Returns whether the words start a shell, whose script has then been judged. */
  private async wrapper(words: Word[], folders: Folders): Promise<boolean> {
    const cwds = folders.map((folder) => (folder === ELSEWHERE ? '/' : folder));
    const script = await wrappedScript(words, this.rules.folder, cwds);
    if (script === undefined) return false;
    if (this.rules.commands.some((rule) => equalsRule(rule, script))) return true;
    if (++this.shells > MOST_SHELLS) throw unreadable(undefined, 'it is nested too deeply');
    await this.step(readCommandLine(script), folders);
    this.shells -= 1;
    return true;
  }
}

/** The first part of a command line that the rules do not allow. It starts in one of `cwds`, inside the project. */
export async function objectionToParts(
  line: string,
  cwds: string[],
  rules: Rules,
): Promise<Objection | undefined> {
  try {
    const step = readCommandLine(line);
    const folders = await Promise.all(cwds.map((cwd) => foldersAt(rules.folder, cwd)));
    await new Judge(rules).step(step, union(...folders));
    return undefined;
  } catch (error) {
    if (error instanceof Objection) return error;
    throw error;
  }
}
