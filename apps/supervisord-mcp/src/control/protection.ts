import { AppError } from '@quarterdeck/base';
import { canMean, listNames, type Named } from '../hosts/names.js';

/** The processes of SUPERVISORD_PROTECTED, on every host. An entry protects all that it could mean. */
export class Protection {
  private readonly entries: string[];

  constructor(entries: string[]) {
    // No name holds a space, so "db cache" can only be two entries.
    this.entries = entries.flatMap((entry) => entry.split(' ')).filter(Boolean);
  }

  isProtected(process: Named): boolean {
    return this.entries.some((entry) => canMean(entry, process));
  }

  /** Refuses the whole action if it reaches a protected process. `verb` is a word such as "stop". */
  check(processes: Named[], verb: string): void {
    const names = processes.filter((process) => this.isProtected(process)).map(({ name }) => name);
    if (names.length === 0) return;
    throw new AppError(
      'forbidden',
      `Refused to ${verb} ${listNames(names)}: protected by SUPERVISORD_PROTECTED. Nothing was changed.`,
      { hint: 'Name only unprotected processes, or ask the operator to change that setting.' },
    );
  }
}
