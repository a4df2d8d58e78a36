import { isDeepStrictEqual } from 'node:util';
import { type Alternative, alternativesOf, type Schema } from './alternatives.js';

const show = (value: unknown): string => JSON.stringify(value) ?? 'none';
const nameOf = (one: Alternative): string => ('const' in one ? show(one.const) : (one.type ?? 'any value'));
const fewest = (lists: string[][]): string[] | undefined => lists.sort((a, b) => a.length - b.length)[0];

const hasTypeWithin = (inner: Alternative, outer: Alternative): boolean =>
  !outer.type || inner.type === outer.type || (inner.type === 'integer' && outer.type === 'number');

const covers = (outer: Alternative, inner: Alternative): boolean =>
  hasTypeWithin(inner, outer) && (!('const' in outer) || outer.const === inner.const);

/** The range of a number, or of the length of a text, list or object. */
function rangeOf(one: Alternative): [number, number] {
  const constant = typeof one.const === 'string' ? one.const.length : one.const;
  if (typeof constant === 'number') return [constant, constant];
  const bound = (keyword: string): number | undefined => one[keyword] as number | undefined;
  const step = one.type === 'integer' ? 1 : 1e-9;
  const isNumber = one.type === 'integer' || one.type === 'number';
  const least = bound('minimum') ?? bound('minLength') ?? bound('minItems') ?? bound('minProperties');
  const most = bound('maximum') ?? bound('maxLength') ?? bound('maxItems') ?? bound('maxProperties');
  // Some generators state the safe range of every integer, and others leave it out.
  const safe = Number.MAX_SAFE_INTEGER;
  return [
    Math.max(isNumber ? -safe : 0, least ?? -safe, (bound('exclusiveMinimum') ?? -Infinity) + step),
    Math.min(safe, most ?? safe, (bound('exclusiveMaximum') ?? Infinity) - step),
  ];
}

const otherKeysOf = ({ additionalProperties = true }: Alternative): Schema | undefined =>
  additionalProperties === true ? {} : additionalProperties || undefined;

function objectInputLosses(at: string, before: Alternative, now: Alternative): string[] {
  const [othersBefore, othersNow] = [otherKeysOf(before), otherKeysOf(now)];
  const keys = (one: Alternative): Schema => ({ type: 'string', ...one.propertyNames });
  return [
    ...Object.entries(before.properties ?? {}).flatMap(([name, schema]) => {
      const today = now.properties?.[name];
      return today ? inputLosses(`${at}.${name}`, schema, today) : [`${at}.${name} is gone`];
    }),
    ...(now.required ?? [])
      .filter((name) => !before.required?.includes(name))
      .map((name) => `${at}.${name} is now required`),
    ...(othersBefore && !othersNow ? [`${at} no longer takes other keys`] : []),
    ...(othersBefore && othersNow ? inputLosses(`${at}.*`, othersBefore, othersNow) : []),
    ...inputLosses(`${at} keys`, keys(before), keys(now)),
  ];
}

function alternativeInputLosses(at: string, before: Alternative, now: Alternative): string[] {
  if (!now.type || now.type === 'null') return [];
  const [[leastBefore, mostBefore], [least, most]] = [rangeOf(before), rangeOf(now)];
  const losses = [
    ...(least > leastBefore ? [`${at} has a higher minimum, ${least}`] : []),
    ...(most < mostBefore ? [`${at} has a lower maximum, ${most}`] : []),
    // Whether one pattern is wider than another cannot be told, so any new one counts.
    ...['pattern', 'format', 'multipleOf', 'uniqueItems']
      .filter((keyword) => now[keyword] && now[keyword] !== before[keyword])
      .map((keyword) => `${at} has a new ${keyword}, ${show(now[keyword])}`),
  ];
  if (now.type === 'object') return [...losses, ...objectInputLosses(at, before, now)];
  if (now.type === 'function')
    return [
      ...resultLosses(`${at}()`, before.parameters ?? {}, now.parameters ?? {}),
      ...inputLosses(`${at}() result`, before.returns ?? {}, now.returns ?? {}),
    ];
  return [...losses, ...(now.items ? inputLosses(`${at}[]`, before.items ?? {}, now.items) : [])];
}

/** Each way in which a value that `before` accepted is now refused, or an omitted one is read differently. */
export function inputLosses(at: string, before: Schema, now: Schema): string[] {
  const today = alternativesOf(now);
  const losses = alternativesOf(before).flatMap((old) => {
    const candidates = today.filter((one) => covers(one, old));
    const closest = fewest(candidates.map((one) => alternativeInputLosses(at, old, one)));
    return closest ?? [`${at} no longer takes ${nameOf(old)}`];
  });
  if ('default' in before && !isDeepStrictEqual(before.default, now.default))
    losses.push(`${at} has the default ${show(now.default)}, not ${show(before.default)}`);
  return [...new Set(losses)];
}

function alternativeResultLosses(at: string, before: Alternative, now: Alternative): string[] {
  if (before.type === 'function')
    return [
      ...inputLosses(`${at}()`, before.parameters ?? {}, now.parameters ?? {}),
      ...resultLosses(`${at}() result`, before.returns ?? {}, now.returns ?? {}),
    ];
  const fields = Object.entries(before.properties ?? {}).flatMap(([name, schema]) => {
    const today = now.properties?.[name];
    if (!today) return [`${at}.${name} is gone`];
    const isOptionalNow = before.required?.includes(name) && !now.required?.includes(name);
    return [
      ...(isOptionalNow ? [`${at}.${name} is now optional`] : []),
      ...resultLosses(`${at}.${name}`, schema, today),
    ];
  });
  return [
    ...fields,
    ...(before.items ? resultLosses(`${at}[]`, before.items, now.items ?? {}) : []),
    ...(typeof before.additionalProperties === 'object'
      ? resultLosses(`${at}.*`, before.additionalProperties, otherKeysOf(now) ?? {})
      : []),
  ];
}

/** Each way in which a program that reads results of `before` would now miss something. New fields and values pass. */
export function resultLosses(at: string, before: Schema, now: Schema): string[] {
  const [released, today] = [alternativesOf(before), alternativesOf(now)];
  const newTypes = today
    .filter((one) => !released.some((old) => hasTypeWithin(one, old)))
    .map((one) => `${at} may now be ${one.type ?? 'any value'}`);
  // No reader is hurt when a value stops being null.
  const missing = released
    .filter((old) => old.type && old.type !== 'null')
    .flatMap((old) => {
      const candidates = today.filter((one) => ('const' in old ? covers(one, old) : hasTypeWithin(one, old)));
      const closest = fewest(candidates.map((one) => alternativeResultLosses(at, old, one)));
      return closest ?? [`${at} is no longer ${nameOf(old)}`];
    });
  return [...new Set([...newTypes, ...missing])];
}
