import type { Command } from 'commander';

/**
 * Commander picks the program's own flags out of the whole line before a verb sees it, so in
 * `--text "-v is broken"` it would take the `-v`. This joins such a value to its flag.
 */
export function withValuesJoined(program: Command, argv: readonly string[]): string[] {
  const joined: string[] = [];
  const rest = [...argv];
  let command = program;
  for (let word = rest.shift(); word !== undefined; word = rest.shift()) {
    if (word === '--') return [...joined, word, ...rest];
    const option = [...program.options, ...command.options].find(
      ({ required, long, short }) => required && (word === long || word === short),
    );
    const value = option && rest.shift();
    if (value === undefined) {
      // It would be read as -V, which prints the version and reports success.
      if (/^-V./.test(word))
        program.error(`error: unknown option '${word}'. If it is text, put -- before it.`);
      const verb = command.commands.find((each) => [each.name(), ...each.aliases()].includes(word));
      command = verb ?? command;
      joined.push(word);
    } else if (program.options.some(({ long }) => long === value)) {
      // More likely a forgotten value, and a swallowed --read-only would let a change through.
      program.error(`error: ${word} has no value. If ${value} is the value, write ${option?.long}=${value}.`);
    } else if (option?.long && value.startsWith('-')) joined.push(`${option.long}=${value}`);
    else joined.push(word, value);
  }
  return joined;
}
