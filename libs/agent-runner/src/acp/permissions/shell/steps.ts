export interface Word {
  /** As it was written. */
  text: string;
  /** What the program gets. Undefined if a shell may expand it. */
  value: string | undefined;
  /** Whether it sets a variable before the program, as `CI=1` does. */
  isAssignment?: boolean;
}

export interface Command {
  kind: 'command';
  text: string;
  words: Word[];
  /** Its substitutions, and the files that it is redirected to or from. */
  before: Step[];
  /** `text` if its only redirection is a heredoc in which nothing is expanded. */
  redirections: 'none' | 'text' | 'other';
}

/** What a command line does, as far as a policy cares. `text` is the part that does it. */
export type Step =
  | Command
  | { kind: 'read' | 'edit'; text: string; file: string }
  /** Something that no program's rule can cover, such as a variable. */
  | { kind: 'feature'; text: string; name: string }
  /** Each operator stands between two steps. */
  | { kind: 'chain'; steps: Step[]; operators: readonly ('&&' | '||')[] }
  /** Any of the steps may run. A subshell's `cd` ends with it. */
  | { kind: 'list' | 'subshell'; steps: Step[] }
  | { kind: 'loop'; text: string; steps: Step[] };

/** Why a part of a command is not allowed. The message reads on from "this part is". */
export class Objection extends Error {
  constructor(
    /** Undefined for the whole command. */
    readonly part: string | undefined,
    reason: string,
  ) {
    super(reason);
  }
}

export function unreadable(part: string | undefined, cause: string): Objection {
  return new Objection(part, `not readable (${cause})`);
}
