import { isRecord } from '@quarterdeck/base';
import fc from 'fast-check';

/** Text to send in place of a JSON value. It is made on demand, so that a failure prints only its name. */
export interface BadJson {
  name: string;
  text: () => string;
}

/** Starts a bin with a heap so small that holding on to the bad input would end it. */
export const SMALL_HEAP = { NODE_OPTIONS: '--max-old-space-size=192' };
/** A refusal takes milliseconds. This only ends the wait for one that never comes. */
export const REFUSAL_CAP_MS = 20_000;
export const MAX_REFUSAL_BYTES = 10_000;

const bad = (name: string, text: () => string): BadJson => ({ name, text });

function nested(depths: fc.Arbitrary<number>): fc.Arbitrary<BadJson> {
  const brackets = fc.constantFrom<[string, string]>(['[', ']'], ['{"a":', '}'], ['[{"a":', '}]']);
  return fc
    .tuple(brackets, depths)
    .map(([[open, close], depth]) =>
      bad(`${open} ${depth} times`, () => `${open.repeat(depth)}1${close.repeat(depth)}`),
    );
}

const veryDeep = nested(fc.constantFrom(201, 2500, 5000, 100_000, 400_000));

export const badJson = {
  /** Past the limit for a message. */
  veryDeep,
  /** Past the limit for a value, though a message may still hold it. */
  deep: nested(fc.integer({ min: 101, max: 190 })),
  /** A string that holds deep JSON, as models send for a list or an object. */
  deepInString: veryDeep.map(({ name, text }) => bad(`a string of ${name}`, () => JSON.stringify(text()))),
  /** Over 4 MB. */
  huge: fc.constantFrom(
    bad('a 5 MB string', () => `"${'x'.repeat(5 << 20)}"`),
    bad('a 5 MB list', () => `[${'0,'.repeat(5 << 19)}0]`),
  ),
  /** Under 4 MB, but with more items than anything takes. */
  wide: fc
    .constantFrom('null', '[]', '{}')
    .map((item) => bad(`50,000 times ${item}`, () => `[${`${item},`.repeat(49_999)}${item}]`)),
  malformed: fc
    .tuple(fc.json({ maxDepth: 2 }), fc.constantFrom(',,', ' x', '\0', "'", '\\'))
    .map(([json, stray]) => bad(`${json}${stray}`, () => `${json}${stray}`)),
};

/** What no route may take, wherever it stands in the body. */
export const unreadableJson = fc.oneof(
  { arbitrary: badJson.veryDeep, weight: 4 },
  { arbitrary: badJson.malformed, weight: 3 },
  { arbitrary: badJson.huge, weight: 1 },
);

const HOLE = '<bad JSON>';

/** The JSON of a message that `build` makes around the bad value. */
export function around({ text }: BadJson, build: (hole: string) => unknown): string {
  return JSON.stringify(build(HOLE)).replace(JSON.stringify(HOLE), text);
}

/** Sends a body, and gives the status and the reply. It throws if the server has died or does not answer. */
export async function sendBody(
  url: string | URL,
  body: string,
  { method = 'POST', headers }: { method?: string; headers?: Record<string, string> } = {},
): Promise<{ status: number; text: string }> {
  const response = await fetch(url, {
    method,
    body,
    headers: {
      'content-type': 'application/json',
      accept: 'application/json, text/event-stream',
      ...headers,
    },
    signal: AbortSignal.timeout(REFUSAL_CAP_MS),
  });
  return { status: response.status, text: await response.text() };
}

interface Route {
  method: string;
  url: string;
  /** A body that the route would take. Each of its fields is replaced in turn. */
  body?: object;
}

function leavesOf(value: object): string[][] {
  return Object.entries(value).flatMap(([key, item]) => {
    const below = isRecord(item) ? leavesOf(item) : [];
    return below.length > 0 ? below.map((path) => [key, ...path]) : [[key]];
  });
}

function replaced(value: unknown, [key, ...rest]: string[], hole: string): unknown {
  return key !== undefined && isRecord(value) ? { ...value, [key]: replaced(value[key], rest, hole) } : hole;
}

/**
 * Sends bad JSON to a route, as the whole body and in each field, and gives the first reply that is not a
 * short refusal. A route without a `body` may ignore what it is sent, but must not fail on it.
 */
export async function firstBadReply(
  { method, url, body }: Route,
  { seed, headers }: { seed: number; headers: Record<string, string> },
): Promise<string | undefined> {
  const { veryDeep, deep, malformed, huge, wide } = badJson;
  const cases = [[], ...leavesOf(body ?? {})].flatMap((field, index) =>
    (field.length === 0 ? [veryDeep, malformed, huge, wide] : [unreadableJson, deep, wide]).map((kind) => ({
      field,
      bad: fc.sample(kind, { seed: seed * 100 + index, numRuns: 1 })[0]!,
    })),
  );
  for (const { field, bad } of cases) {
    const sent = around(bad, (hole) => replaced(body, field, hole));
    const { status, text } = await sendBody(url, sent, { method, headers });
    if (status >= 500 || (body && status < 400) || text.length > MAX_REFUSAL_BYTES)
      return `${method} ${url} with ${bad.name} as ${field.join('.') || 'the body'}: ${status} ${text.slice(0, 200)}`;
  }
  return undefined;
}
