import { Argument, Command, Option } from 'commander';
import { expect, test } from 'vitest';
import { commandLosses, readCommands } from './commands.js';

const RELEASED = {
  name: 'add-item',
  aliases: ['add', 'add_item'],
  words: ['<list>', '[title]', '[tags...]'],
  choices: ['home', 'work'],
  flags: ['-d, --due <date>', '--json'],
  hidden: [] as string[],
};

/** A real parser for `bin items add-item`, with these changes. */
const terminalWith = (changes: Partial<typeof RELEASED>) => async (args: string[]) => {
  const { name, aliases, words, choices, flags, hidden } = { ...RELEASED, ...changes };
  let output = '';
  const write = (text: string) => void (output += text);
  const program = new Command('bin').exitOverride().configureOutput({ writeOut: write, writeErr: write });
  const command = program.command('items').command(name).aliases(aliases);
  for (const word of words) {
    const argument = new Argument(word, 'A description that is long enough to wrap. '.repeat(3));
    command.addArgument(word === '<list>' ? argument.choices(choices) : argument);
  }
  for (const flag of flags) command.option(flag, 'Mentions --json.');
  for (const flag of hidden) command.addOption(new Option(flag).hideHelp());
  await program.parseAsync(args, { from: 'user' }).catch(() => undefined);
  return output;
};

async function lossesAfter(changes: Partial<typeof RELEASED>) {
  const commands = Object.entries(await readCommands(terminalWith({})));
  const losses = commands.map(([line, command]) => commandLosses(terminalWith(changes), line, command));
  return (await Promise.all(losses)).flat();
}

test.each([
  [{ name: 'other', aliases: [] }, 'items add-item is gone'],
  [{ name: 'other' }, 'the name add-item is gone'],
  [{ aliases: ['add'] }, 'the name add_item is gone'],
  [{ aliases: ['add_item'] }, 'the name add is gone'],
  [{ flags: ['--due <date>', '--json'] }, '-d is gone'],
  [{ flags: ['-d, --due <date>'] }, '--json is gone'],
  [{ flags: ['-d, --due <date>', '--json <style>'] }, '--json is now a value flag'],
  [{ flags: ['-d, --due <date>'], hidden: ['--json <style>'] }, '--json is gone'],
  [{ words: ['<list>', '[title]'] }, 'the argument tags is gone'],
  [{ words: ['<list>', '<title>', '[tags...]'] }, 'the argument title is now required'],
  [{ words: ['<list>', '[title]', '[tags]'] }, 'tags no longer takes several values'],
  [{ words: ['<list>', '[note]', '[title...]'] }, 'the argument title has moved'],
  [{ choices: ['home'] }, 'the choice work is gone'],
])('%j is a loss', async (changes, loss) => {
  expect(await lossesAfter(changes)).toEqual([expect.stringContaining(loss)]);
});

test.each([
  {},
  { name: 'new', aliases: ['n', 'add-item', 'add', 'add_item'] },
  { words: ['[list]', '[name]', '[tags...]'], choices: [] },
  { choices: ['home', 'work', 'boat'], flags: ['-d, --due <day>', '-j, --json', '--more'] },
  { flags: [], hidden: RELEASED.flags },
])('%j is no loss', async (changes) => {
  expect(await lossesAfter(changes)).toEqual([]);
});
