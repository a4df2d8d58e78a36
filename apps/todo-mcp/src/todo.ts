import { timeZoneNamed } from '@quarterdeck/base';
import * as z from 'zod';

export const PRIORITIES = ['low', 'medium', 'high'] as const;
export const STATUSES = ['active', 'completed', 'archived'] as const;

/** PostgreSQL stores neither NUL nor half a surrogate pair, so both databases get the same stand-in. */
const storable = (text: string): string => text.replace(/\0|\p{Surrogate}/gu, '\uFFFD');

const Text = z.string().overwrite(storable).trim();

export const Title = Text.min(1, 'must not be blank').max(200);
export const Description = Text.max(2000);
export const Keyword = Text.min(1, 'must not be blank').max(100);
export const Priority = z.enum(PRIORITIES);
export const Status = z.enum(STATUSES);
export const Tags = z
  .array(Text.toLowerCase().min(1, 'a tag must not be blank').max(100))
  .max(50)
  .overwrite((tags) => [...new Set(tags)]);
export const DueDate = z.string().trim();
export const Id = z.int().min(1);
export const TimeZone = z
  .string()
  .trim()
  .refine((name) => timeZoneNamed(name) !== undefined, 'must be a time zone such as Europe/Berlin')
  .optional();

export const Todo = z.object({
  id: z.int(),
  title: z.string(),
  description: z.string().nullable(),
  due_date: z.string().nullable().describe('A date, or an instant in UTC.'),
  due_local: z.string().optional().describe("That instant in the user's zone."),
  overdue: z.boolean(),
  priority: Priority,
  tags: z.array(z.string()).nullable(),
  status: Status,
  created_at: z.string(),
  updated_at: z.string(),
});
export type Todo = z.output<typeof Todo>;
