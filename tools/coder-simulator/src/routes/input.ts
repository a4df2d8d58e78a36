import type { Context } from 'hono';
import * as z from 'zod';
import type { Organization, Preset, User, Version } from '../model/catalog.js';
import type { Deployment } from '../model/deployment.js';
import { found, invalid, Refusal } from '../refusal.js';

export const Id = z.guid();
const isId = (text: string) => Id.safeParse(text).success;

export const Name = z
  .string()
  .refine(
    (name) =>
      name.length <= 32 && /^[a-z0-9]+(-[a-z0-9]+)*$/i.test(name) && name !== 'new' && name !== 'create',
    { error: ({ input }) => `Validation failed for tag "workspace_name" with value: "${String(input)}"` },
  );

/** Unknown fields are ignored, as Go's decoder ignores them. */
export async function readBody<T>(c: Context, schema: z.ZodType<T>): Promise<T> {
  const json: unknown = await c.req.json().catch((error: Error) => {
    throw new Refusal(400, 'Request body must be valid JSON.', { detail: error.message });
  });
  const { data, error } = schema.safeParse(json);
  if (!error) return data;
  throw new Refusal(400, 'Validation failed.', {
    validations: error.issues.map(({ path, message }) => ({ field: path.join('.'), detail: message })),
  });
}

export function pathId(c: Context): string {
  const id = c.req.param('id') ?? '';
  if (!isId(id))
    throw new Refusal(400, `Invalid UUID "${id}".`, { detail: `invalid UUID length: ${id.length}` });
  return id;
}

export function pathUser(c: Context, deployment: Deployment): User {
  const key = c.req.param('user');
  const user =
    key === 'me'
      ? deployment.me
      : deployment.users.find(({ id, username }) => key === id || key === username);
  if (!user)
    throw new Refusal(400, '"user" must be an existing uuid or username.', {
      detail: `queried user="${key}"`,
    });
  return user;
}

export function pathOrganization(c: Context, deployment: Deployment): Organization {
  const key = c.req.param('organization');
  if (key === 'default') return deployment.defaultOrganization;
  return found(deployment.organizations.find(({ id, name }) => key === id || key === name));
}

export function presetOf(version: Version, id: string | null | undefined): Preset | undefined {
  const preset = version.presets.find((preset) => preset.id === id);
  if (id && !preset)
    throw invalid(
      'Invalid preset.',
      'template_version_preset_id',
      'The preset does not belong to this template version.',
    );
  return preset;
}

export function queryNumber(c: Context, name: string): number | undefined {
  const text = c.req.query(name);
  if (!text) return undefined;
  if (!/^\d+$/.test(text))
    throw invalid(
      'Query parameters have invalid values.',
      name,
      `Query param "${name}" must be a valid positive integer`,
    );
  return Number(text);
}

export function page<T>(c: Context, rows: T[], defaultLimit = Infinity): T[] {
  const offset = queryNumber(c, 'offset') ?? 0;
  return rows.slice(offset, offset + (queryNumber(c, 'limit') || defaultLimit));
}

export const isOwner = (deployment: Deployment, owner: User, value: string): boolean =>
  value === 'me' ? owner === deployment.me : value === owner.username;
export const isOrganization = ({ id, name }: Organization, value: string): boolean =>
  value === id || value === name;

interface Search<T> {
  subject: string;
  filters: Record<string, (row: T, value: string) => boolean>;
  /** Keys that take a list, of which one value must match. */
  lists?: string[];
  defaults?: Record<string, string>;
  bareWord?: (word: string) => [key: string, value: string][];
}

/** Applies the `q` parameter. */
export function search<T>(
  c: Context,
  rows: T[],
  { subject, filters, lists = [], defaults, bareWord }: Search<T>,
): T[] {
  const refuse = (field: string, detail: string) =>
    invalid(`Invalid ${subject} search query.`, field, detail);
  const terms = new Map<string, string[]>();
  for (const term of (c.req.query('q') ?? '').toLowerCase().match(/(?:"[^"]*"|\S)+/g) ?? []) {
    const [first = '', second, ...rest] = (term.match(/(?:"[^"]*"|[^:])+/g) ?? []).map((part) =>
      part.replaceAll('"', ''),
    );
    if (rest.length > 0 || /^:|:$/.test(term))
      throw refuse('q', `Query element "${term}" can only contain 1 ':', between a key and a value`);
    const pairs = second === undefined ? bareWord?.(first) : [[first, second] as const];
    if (!pairs) throw refuse('q', `Unsupported search term: "${term}"`);
    for (const [key, value] of pairs) {
      if (!Object.hasOwn(filters, key)) throw refuse(key, `"${key}" is not a valid query param`);
      if (terms.has(key) && !lists.includes(key))
        throw refuse(key, `Query param "${key}" provided more than once`);
      terms.set(key, [...(terms.get(key) ?? []), ...(lists.includes(key) ? value.split(',') : [value])]);
    }
  }
  for (const [key, value] of Object.entries(defaults ?? {})) if (!terms.has(key)) terms.set(key, [value]);
  const wanted = [...terms];
  return rows.filter((row) =>
    wanted.every(([key, values]) => values.some((value) => filters[key]?.(row, value))),
  );
}
