import { timeZoneNamed } from '@quarterdeck/base';
import * as z from 'zod';

export const PRIORITIES = ['low', 'medium', 'high'] as const;
export const STATUSES = ['active', 'completed', 'archived'] as const;
/** @limit Tags of a todo. More are refused. */
export const MAX_TAGS = 50;
/** @limit Blockers of a todo. More are refused; an import drops them, and says so. */
export const MAX_BLOCKERS = 50;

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
  .max(MAX_TAGS)
  .overwrite((tags) => [...new Set(tags)]);
export const DueDate = z.string().trim();
export const Recurrence = Text.max(200);
export const Id = z.int().min(1);
/** 0 stands for no parent. */
export const ParentId = z.int().min(0);
export const Blockers = z
  .array(Id)
  .max(MAX_BLOCKERS)
  .overwrite((ids) => [...new Set(ids)]);
/** A token's owner, or a provider's subject with its prefix. */
export const Owner = z
  .string()
  .max(300)
  .refine((name) => /^[^\p{Cc}\p{Cs}]+$/u.test(name) && name.trim() !== '', 'must be a name such as alice');
export const TimeZone = z
  .string()
  .trim()
  .refine((name) => timeZoneNamed(name) !== undefined, 'must be a time zone such as Europe/Berlin')
  .optional();

/** A todo that is to be added. */
export const Draft = z.object({
  title: Title,
  description: Description.optional(),
  due_date: DueDate.optional().describe('ISO 8601 or words.'),
  priority: Priority.default('medium'),
  tags: Tags.optional(),
  recurrence: Recurrence.optional().describe('Words or an RRULE.'),
  parent_id: ParentId.optional(),
  blocked_by: Blockers.optional(),
});
export type Draft = z.output<typeof Draft>;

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
  completed_at: z.string().nullable(),
  recurrence: z.string().nullable(),
  parent_id: z.int().nullable(),
  blocked_by: z.array(z.int()),
  open_blockers: z.array(z.int()).optional().describe('Those of blocked_by that are still active.'),
  open_subtasks: z.int().optional(),
  owner: z.string().optional().describe("Absent for the caller's own."),
});
export type Todo = z.output<typeof Todo>;
