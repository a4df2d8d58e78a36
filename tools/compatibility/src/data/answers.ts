const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** What the bins answered about one installation, by the name of each question. */
export class Answers {
  /** Stored data, which must come back the same. */
  values: Record<string, unknown> = {};
  /** Replies with new ids, times or wording, of which only the fields and their types must stay. */
  fields: Record<string, string[]> = {};

  noteValue(name: string, value: unknown): void {
    this.values[name] = value;
  }

  noteFields(name: string, reply: unknown): void {
    this.fields[name] = [...new Set([...(this.fields[name] ?? []), ...fieldsOf(reply, '')])].sort();
  }
}

export type RecordedAnswers = Pick<Answers, 'values' | 'fields'>;

/** Such as `.runs[].status: string`. Null says nothing of a field's type. */
function fieldsOf(value: unknown, at: string): string[] {
  if (value === undefined) return [];
  if (value === null) return [at];
  if (Array.isArray(value)) return [`${at}: list`, ...value.flatMap((item) => fieldsOf(item, `${at}[]`))];
  if (!isObject(value)) return [`${at}: ${typeof value}`];
  return [`${at}: object`, ...Object.entries(value).flatMap(([key, item]) => fieldsOf(item, `${at}.${key}`))];
}

/** An object may gain keys. Everything else must be equal, and a list keeps its length and order. */
function valueLosses(at: string, before: unknown, now: unknown): string[] {
  if (now === undefined) return [`${at} is gone`];
  if (isObject(before) && isObject(now))
    return Object.entries(before).flatMap(([key, value]) => valueLosses(`${at}.${key}`, value, now[key]));
  if (Array.isArray(before) && Array.isArray(now))
    return before.length === now.length
      ? before.flatMap((item, place) => valueLosses(`${at}[${place}]`, item, now[place]))
      : [`${at} has ${now.length} items, not ${before.length}`];
  return before === now ? [] : [`${at} is ${JSON.stringify(now)}, not ${JSON.stringify(before)}`];
}

export function answerLosses(before: RecordedAnswers, now: RecordedAnswers): string[] {
  const has = (name: string, field: string): boolean =>
    (now.fields[name] ?? []).some((today) => today === field || today.startsWith(`${field}: `));
  return [
    ...Object.entries(before.values).flatMap(([name, value]) => valueLosses(name, value, now.values[name])),
    ...Object.entries(before.fields).flatMap(([name, fields]) =>
      fields.filter((field) => !has(name, field)).map((field) => `${name} ${field} is gone`),
    ),
  ];
}

function commonValue(first: unknown, second: unknown): unknown {
  if (isObject(first) && isObject(second)) {
    const entries = Object.entries(first).map(([key, value]) => [key, commonValue(value, second[key])]);
    return Object.fromEntries(entries.filter(([, value]) => value !== undefined));
  }
  if (!Array.isArray(first) || !Array.isArray(second)) return first === second ? first : undefined;
  const items = first.map((item, place) => commonValue(item, second[place]));
  if (first.length !== second.length || items.includes(undefined))
    throw new Error(`Two readings differ in a list: ${JSON.stringify(first)} and ${JSON.stringify(second)}.`);
  return items;
}

/** What two readings of the same data agree on, which leaves out the time of reading. */
export const commonAnswers = (first: RecordedAnswers, second: RecordedAnswers): RecordedAnswers => ({
  values: commonValue(first.values, second.values) as Answers['values'],
  fields: Object.fromEntries(
    Object.entries(first.fields).map(([name, fields]) => [
      name,
      fields.filter((field) => second.fields[name]?.includes(field)),
    ]),
  ),
});
