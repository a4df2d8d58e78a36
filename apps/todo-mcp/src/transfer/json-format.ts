import { messageOf } from '@quarterdeck/base';
import * as z from 'zod';
import { Repeat } from '../repeats/repeat.js';
import { parseRule } from '../repeats/rule.js';
import { Blockers, Description, Id, Owner, Priority, Status, Tags, Title } from '../todo.js';

export const FORMAT = 'quarterdeck-todos';
export const VERSION = 1;

/** A rule that cannot be read would fail only later, when its todo is completed. */
export const CheckedRepeat = Repeat.superRefine(({ rule }, context) => {
  try {
    parseRule(rule);
  } catch (error) {
    context.addIssue({ code: 'custom', path: ['rule'], message: messageOf(error) });
  }
});

const NO_TIME = 'must be a time such as 2031-02-07T16:00:00Z';
const Time = z.iso
  .datetime({ offset: true, error: NO_TIME })
  .overwrite((text) => (Number.isNaN(Date.parse(text)) ? text : new Date(text).toISOString()))
  .regex(/^\d{4}-/, NO_TIME);

/** One todo of an export. A field that is left out has its default. */
export const ExportedTodo = z
  .object({
    // New ids must stay exact as numbers.
    id: Id.max(10 ** 15),
    title: Title,
    description: Description.nullable().default(null),
    due_date: z
      .union([z.iso.date(), Time], 'must be a date such as 2031-02-07, or a time with its offset')
      .nullable()
      .default(null),
    priority: Priority.default('medium'),
    tags: Tags.nullable().default(null),
    status: Status.default('active'),
    deleted: z.boolean().default(false),
    created_at: Time,
    updated_at: Time,
    completed_at: Time.nullable().default(null),
    recurrence: z.string().nullable().default(null),
    parent_id: Id.nullable().default(null),
    blocked_by: Blockers.default([]),
    repeat: CheckedRepeat.nullable().default(null).describe('The state of its series.'),
    next_id: Id.nullable().default(null).describe('The repeat that its completion made.'),
    origin: z
      .string()
      .regex(/^[ -~]{1,200}$/, 'must be as it was exported')
      .nullable()
      .default(null)
      .describe('The mark by which a second import knows it.'),
    owner: Owner.optional().describe("Absent for the operator's."),
  })
  .refine(({ recurrence, repeat }) => recurrence === (repeat?.text ?? null), {
    path: ['recurrence'],
    error: 'must be the text of repeat, or null if that is',
  });
export type ExportedTodo = z.output<typeof ExportedTodo>;
