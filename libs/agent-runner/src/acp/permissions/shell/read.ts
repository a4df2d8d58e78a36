import { parse } from 'unbash';
import type * as bash from 'unbash';
import { readRedirection } from './redirections.js';
import { type Command, type Step, unreadable, type Word } from './steps.js';
import { type Effects, readWord } from './words.js';

/**
 * Linux passes no longer argument to a shell.
 * @limit The characters of a command that the policy reads. A longer one is denied.
 */
const MOST_CHARACTERS = 128 * 1024;
/** @limit The nesting of a command that the policy reads. A deeper one is denied. */
const MOST_LEVELS = 40;
/** These begin substitutions and heredocs, and the parser's time can grow with the square of their number. */
const OPENERS = /[$<>](?:\\\n)*\(|<(?:\\\n)*</;
const MOST_OPENERS = 1000;

type Node = bash.Statement['command'];

/** Turns the parser's tree into steps. Whatever it does not know cannot be read. */
class Reader {
  private levels = 0;
  private takesHeredocs = true;

  constructor(private readonly source: string) {}

  script({ errors, commands, pos, end }: bash.ParsedScript): Step {
    const text = this.source.slice(pos, end);
    // The parser's message may quote a piece of a secret.
    if (errors?.[0]) throw unreadable(text, `syntax error at character ${errors[0].pos - pos + 1}`);
    const [first, ...rest] = commands.map((statement) => this.statement(statement));
    if (!first) throw unreadable(undefined, 'a command is missing');
    return rest.length > 0 ? { kind: 'list', steps: [first, ...rest] } : first;
  }

  private textOf({ pos, end }: { pos: number; end: number }): string {
    return this.source.slice(pos, end);
  }

  private effects(): Effects {
    const readScript = (script: bash.ParsedScript): Step => {
      const outer = this.takesHeredocs;
      // In a substitution, bash 5.2 can lose the `;` between the commands that follow a heredoc.
      this.takesHeredocs = script.commands.length === 1 && script.commands[0]?.command.type === 'Command';
      const step = this.script(script);
      this.takesHeredocs = outer;
      return step;
    };
    return { steps: [], readScript };
  }

  private statements(...lists: (bash.CompoundList | undefined)[]): Step[] {
    return lists.flatMap((list) => list?.commands ?? []).map((statement) => this.statement(statement));
  }

  private statement(statement: bash.Statement): Step {
    const step = this.node(statement.command);
    if (!statement.background) return step;
    const text = this.textOf(statement);
    return { kind: 'list', steps: [step, { kind: 'feature', text, name: 'a background job' }] };
  }

  private node(node: Node): Step {
    if (++this.levels > MOST_LEVELS) throw unreadable(undefined, 'it is nested too deeply');
    const step = this.stepOf(node);
    this.levels -= 1;
    return step;
  }

  private stepOf(node: Node): Step {
    const text = this.textOf(node);
    switch (node.type) {
      case 'Command':
        return this.command(node);
      case 'AndOr':
        return {
          kind: 'chain',
          steps: node.commands.map((each) => this.node(each)),
          operators: node.operators,
        };
      case 'Pipeline':
        return this.pipeline(node);
      case 'Subshell':
        return { kind: 'subshell', steps: this.statements(node.body) };
      case 'BraceGroup':
        return { kind: 'list', steps: this.statements(node.body) };
      case 'Redirected': {
        const effects = this.effects();
        for (const each of node.redirects) this.redirection(each, effects);
        return { kind: 'list', steps: [...effects.steps, this.node(node.command)] };
      }
      case 'If': {
        const branches = [node, ...node.elif].flatMap(({ clause, then }) => [clause, then]);
        return { kind: 'list', steps: this.statements(...branches, node.else) };
      }
      case 'While':
        return { kind: 'loop', text, steps: this.statements(node.clause, node.body) };
      case 'For': {
        const effects = this.effects();
        for (const word of node.wordlist ?? []) readWord(word, effects);
        return { kind: 'loop', text, steps: [...effects.steps, ...this.statements(node.body)] };
      }
      default:
        throw unreadable(text, 'functions, case, select, coproc, [[ ]] and (( )) are not understood');
    }
  }

  /** A list and no subshell, because zsh runs a pipeline's last command in the shell itself. */
  private pipeline(node: bash.Pipeline): Step {
    const steps = node.commands.map((each) => this.node(each));
    const [first] = steps;
    const time = node.prefixes.find(({ type }) => type === 'Time');
    if (!first || (time && first.kind !== 'command'))
      throw unreadable(this.textOf(node), 'a command is missing');
    // Some shells run `time` as a program, so a rule must name it.
    if (time && first.kind === 'command') {
      const text = this.textOf(time);
      first.words.unshift(...text.split(/\s+/).map((word) => ({ text: word, value: word })));
      first.text = `${text} ${first.text}`;
    }
    return steps.length === 1 && time && node.prefixes.length === 1 ? first : { kind: 'list', steps };
  }

  private redirection(node: bash.Redirection, effects: Effects): boolean {
    if (node.type === 'HereDoc' && !this.takesHeredocs) {
      throw unreadable(this.textOf(node), 'a substitution with a heredoc may hold only one command');
    }
    return readRedirection(node, this.source, effects);
  }

  private assignment(node: bash.Assignment, effects: Effects): Word {
    const { text, name, value } = node;
    if (value.type !== 'Word' || text !== `${name}=${value.text}`) throw unreadable(text, 'use NAME=value');
    const known = readWord(value, effects).value;
    return { text, value: known === undefined ? undefined : `${name}=${known}` };
  }

  private command(node: bash.Command): Command {
    const text = this.textOf(node);
    // The parser drops a `(` after a program's name without an error.
    if (node.name && /^(?:[ \t]|\\\n)*\(/.test(this.source.slice(node.name.end))) {
      throw unreadable(text, 'a parenthesis follows the program');
    }
    const effects = this.effects();
    const read = (word: bash.CommandArgument): Word =>
      word.type === 'Word' ? readWord(word, effects) : this.assignment(word, effects);
    const words = [
      ...node.prefix.flatMap((each) =>
        each.type === 'Assignment' ? { ...read(each), isAssignment: true } : [],
      ),
      ...(node.name ? [node.name, ...node.args] : []).map(read),
    ];
    const areText = node.redirects.map((each) => this.redirection(each, effects));
    const redirections =
      areText.length === 0 ? 'none' : areText.length === 1 && areText[0] ? 'text' : 'other';
    return { kind: 'command', text, words, before: effects.steps, redirections };
  }
}

/** What bash or zsh would do with a command line. Throws an `Objection` if that cannot be told. */
export function readCommandLine(source: string): Step {
  if (source.length > MOST_CHARACTERS)
    throw unreadable(undefined, `it is over ${MOST_CHARACTERS} characters long`);
  if (/[^\P{Cc}\t\n\r]/u.test(source)) throw unreadable(undefined, 'it holds a control character');
  if (source.split(OPENERS).length > MOST_OPENERS) throw unreadable(undefined, 'it has too many parts');
  try {
    return new Reader(source).script(parse(source));
  } catch (error) {
    throw error instanceof RangeError ? unreadable(undefined, 'it is nested too deeply') : error;
  }
}
