import type { Elicitation, FormField } from '../wire/shapes.js';

export type FormContent = Record<string, string | number | boolean | string[]>;

/** One field of an agent's form, as a person is asked it. */
export interface Question {
  title: string;
  /** With its choices, and how to answer. */
  text: string;
  /** The form's values for an answer, or undefined if the field cannot take it. */
  fill(answer: string): FormContent | undefined;
}

/** Beside a choice `x`, agents put a field such as `x_custom` or `x_note` for an answer in other words. */
const OWN_WORDS = /_(?:custom|note|other)\d*$/;

const BOOLEANS = new Map(
  Object.entries({ y: true, yes: true, true: true, n: false, no: false, false: false }),
);

function choicesOf(field: FormField): NonNullable<FormField['oneOf']> {
  const { oneOf, anyOf, enum: values } = field.items ?? field;
  return oneOf ?? anyOf ?? values ?? [];
}

function textOf(message: string | undefined, field: FormField, takesOwnWords: boolean): string {
  const choices = choicesOf(field).map(
    ({ const: value, title, description }, at) =>
      `${at + 1}. ${title ?? value}${description ? `: ${description}` : ''}`,
  );
  const how = [
    field.type === 'boolean' && 'Answer yes or no.',
    (field.type === 'number' || field.type === 'integer') && 'Answer with a number.',
    choices.length > 0 &&
      `Answer with ${field.type === 'array' ? 'any of these, with commas between them' : 'one of these'}${takesOwnWords ? ', or in your own words' : ''}.`,
  ];
  return [...new Set([message, field.title, field.description]), ...choices, ...how]
    .filter(Boolean)
    .join('\n');
}

function valueOf(field: FormField, answer: string): FormContent[string] | undefined {
  const choices = choicesOf(field);
  const pick = (text: string): string | undefined => {
    const isIt = (name?: string): boolean => name?.toLowerCase() === text.trim().toLowerCase();
    return (
      choices.find(({ const: value, title }) => isIt(value) || isIt(title)) ?? choices[Number(text) - 1]
    )?.const;
  };
  if (field.type === 'array') {
    const picked = pick(answer)
      ? [pick(answer)]
      : answer.split(',').map(choices.length > 0 ? pick : (text) => text.trim());
    return picked.every((value) => value !== undefined) ? picked : undefined;
  }
  if (choices.length > 0) return pick(answer);
  if (field.type === 'boolean') return BOOLEANS.get(answer.trim().toLowerCase());
  if (field.type !== 'number' && field.type !== 'integer') return answer;
  const number = answer.trim() ? Number(answer) : NaN;
  return (field.type === 'integer' ? Number.isInteger(number) : Number.isFinite(number)) ? number : undefined;
}

export function questionsOf({ message, requestedSchema }: Elicitation): Question[] {
  const fields = Object.entries(requestedSchema?.properties ?? {});
  const choiceOf = (name: string): string | undefined => {
    const base = name.replace(OWN_WORDS, '');
    return fields.find(
      ([other, field]) => other === base && base !== name && choicesOf(field).length > 0,
    )?.[0];
  };
  const asked = fields.filter(([name]) => choiceOf(name) === undefined);
  const title = message || 'The agent asks whether to go on.';
  if (asked.length === 0) return [{ title, text: title, fill: (answer) => ({ answer }) }];
  return asked.map(([name, field]) => {
    const ownWords = fields.find(([other]) => choiceOf(other) === name)?.[0];
    return {
      title: field.title ?? title,
      text: textOf(
        message,
        { ...field, title: field.title ?? (asked.length > 1 || !message ? name : undefined) },
        ownWords !== undefined,
      ),
      fill(answer) {
        const value = valueOf(field, answer);
        if (value !== undefined) return { [name]: value };
        return ownWords === undefined ? undefined : { [ownWords]: answer };
      },
    };
  });
}
