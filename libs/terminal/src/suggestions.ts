import { nearestNames } from '@quarterdeck/base';
import { Command } from 'commander';

function refuse(command: Command, kind: string, word: string, nearest: string[]): never {
  const guess = `\n(Did you mean ${nearest.length > 1 ? 'one of ' : ''}${nearest.join(', ')}?)`;
  return command.error(`error: unknown ${kind} '${word}'${nearest.length > 0 ? guess : ''}`);
}

/** Ends the run with a usage error that offers the flags spelt nearly like this one. */
export function refuseOption(command: Command, flag: string): never {
  const known: string[] = [];
  for (let owner: Command | null = command; owner; owner = owner.parent)
    known.push(
      ...owner
        .createHelp()
        .visibleOptions(owner)
        .flatMap(({ long }) => long?.slice(2) ?? []),
    );
  const wanted = /^--([^=]+)/.exec(flag)?.[1];
  const nearest = wanted ? nearestNames(wanted, known, 3).map((name) => `--${name}`) : [];
  return refuse(command, 'option', flag, nearest);
}

/**
 * Commander suggests whatever is within three edits, such as `delete` for `complete`. This suggests only near
 * spellings. Commander calls the two `unknown` methods, though its types do not declare them.
 */
export class NearSpellingCommand extends Command {
  private allowsUnknownOption = false;

  override createCommand(name?: string): Command {
    return new NearSpellingCommand(name);
  }

  unknownOption(flag: string): void {
    // A command that allows unknown options finds them in its `args`.
    if (!this.allowsUnknownOption) refuseOption(this, flag);
  }

  unknownCommand(): void {
    const verb = this.args[0] ?? '';
    const visible = this.createHelp().visibleCommands(this);
    const known = visible.flatMap((command) => [command.name(), ...command.aliases()]);
    refuse(this, 'command', verb, nearestNames(verb, known, 3));
  }

  override allowUnknownOption(isAllowed = true): this {
    this.allowsUnknownOption = isAllowed;
    return super.allowUnknownOption(isAllowed);
  }
}
