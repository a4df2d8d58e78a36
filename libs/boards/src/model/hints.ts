export interface ToolFailure {
  code: string;
  hint: string;
  retryable: boolean;
}

const MODEL_TALK = /\w_\w|\b(arguments?|accepted|call|pass)\b/i;

/** A tool's hint is written for a model. Where the code says what a person should do, that replaces the hint. */
export function nextStepAfter({ code, hint, retryable }: ToolFailure, server: string): string {
  // A hint that offers ways to write a value, such as the two readings of a date, suits a person too.
  if (code === 'invalid_input') return MODEL_TALK.test(hint) ? 'Correct it and try again.' : hint;
  if (code === 'authentication') return `\`${server} doctor\` shows the repair.`;
  if (!retryable || code === 'unavailable') return hint;
  return code === 'timeout' ? `Try again. If it lasts, run \`${server} doctor\`.` : 'Try again in a moment.';
}

const TOOL_NAME = /(?<![\w/.-])([a-z]+(?:_[a-z]+)+)(?![\w/-]|\.\w)/;

/** The text's parts, of which each second is to be set as code: what is in backticks, and the names of `tools`. */
export function splitAtCode(text: string, tools: string[]): string[] {
  const parts = [''];
  text.split(/`([^`]+)`/).forEach((quoted, outer) =>
    (outer % 2 ? [quoted] : quoted.split(TOOL_NAME)).forEach((part, inner) => {
      if (outer % 2 || (inner % 2 && tools.includes(part))) parts.push(part, '');
      else parts[parts.length - 1] += part;
    }),
  );
  return parts;
}

/** Ends each sentence before the clause that names one of `tools`. For a view that has buttons in their place. */
export function withoutToolAdvice(advice: string, tools: string[]): string {
  const namesTool = (text: string): boolean => text.split(TOOL_NAME).some((part) => tools.includes(part));
  return advice
    .replace(/ \([^()]*\)/g, (aside) => (namesTool(aside) ? '' : aside))
    .split(/(?<=\.) /)
    .flatMap((sentence) => {
      const clauses = sentence.split(/(?=[,;:] )/);
      const end = clauses.findIndex(namesTool);
      return end === -1 ? sentence : end === 0 ? [] : `${clauses.slice(0, end).join('')}.`;
    })
    .join(' ');
}
