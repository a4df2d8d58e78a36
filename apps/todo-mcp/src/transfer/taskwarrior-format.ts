import { createHash } from 'node:crypto';
import * as z from 'zod';
import { ALL_TIME, withSeparators } from '../dates/calendar.js';

export const ORIGIN_PREFIX = 'taskwarrior:';
/** A project is kept as a tag that begins with this, so that it can go back as a project. */
export const PROJECT_PREFIX = 'project:';

/** The uuid that a todo came with, or else one that is the same in every export. */
export function uuidOf(identity: string): string {
  if (identity.startsWith(ORIGIN_PREFIX)) return identity.slice(ORIGIN_PREFIX.length);
  const hash = createHash('sha256').update(identity).digest('hex');
  return hash.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, '$1-$2-5$3-8$4-$5');
}

const NO_TIME = 'must be a time such as 20310207T160000Z';
/** In epoch milliseconds. Like `task import`, it also takes the dashes and colons that scripts write. */
const Time = z
  .string(NO_TIME)
  .overwrite(withSeparators)
  .pipe(z.iso.datetime({ offset: true, error: NO_TIME }))
  .transform(Date.parse)
  .pipe(z.number().min(ALL_TIME.from, NO_TIME).max(ALL_TIME.until, NO_TIME));

const Uuid = z.guid('must be a uuid').toLowerCase();
/** Before version 2.6, `depends` was one text with commas. */
const listOf = (item: z.ZodType<string>): z.ZodType<string[]> =>
  z.preprocess(
    (value) => (typeof value === 'string' ? value.split(/\s*,\s*/).filter(Boolean) : (value ?? [])),
    z.array(item),
  );

/** Any further attribute is one that the user has defined. */
export const Task = z.looseObject({
  uuid: Uuid.optional(),
  description: z.string('must be text'),
  status: z.enum(['pending', 'waiting', 'completed', 'deleted', 'recurring']).default('pending'),
  entry: Time.optional(),
  modified: Time.optional(),
  end: Time.optional(),
  due: Time.optional(),
  until: Time.optional(),
  wait: Time.optional(),
  scheduled: Time.optional(),
  start: Time.optional(),
  recur: z.string().optional(),
  mask: z.string().optional(),
  parent: Uuid.optional(),
  project: z.string().optional(),
  priority: z.string().optional(),
  tags: listOf(z.string()).default([]),
  depends: listOf(Uuid).default([]),
  annotations: z.array(z.object({ description: z.string() })).default([]),
});
export type Task = z.output<typeof Task>;
