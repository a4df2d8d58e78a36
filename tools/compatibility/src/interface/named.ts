/** Compares two sets of named things: what is missing is a loss, and `compare` looks into the rest. */
export function namedLosses<T>(
  kind: string,
  before: Record<string, T>,
  now: Record<string, T | undefined>,
  compare: (at: string, before: T, now: T) => string[] = () => [],
): string[] {
  return Object.entries(before).flatMap(([name, old]) => {
    const today = now[name];
    return today === undefined ? [`${kind} ${name} is gone`] : compare(`${kind} ${name}`, old, today);
  });
}

export const listLosses = (kind: string, before: string[], now: string[]): string[] =>
  before.filter((name) => !now.includes(name)).map((name) => `${kind} ${name} is gone`);

/** A loss if something that the release stated is now different. */
export const changeLosses = (what: string, before: unknown, now: unknown): string[] =>
  before === undefined || before === now
    ? []
    : [`${what} is ${JSON.stringify(now) ?? 'unset'}, not ${JSON.stringify(before)}`];

export const byName = <T extends { name: string }, V>(items: T[], value: (item: T) => V): Record<string, V> =>
  Object.fromEntries(items.map((item) => [item.name, value(item)]));
