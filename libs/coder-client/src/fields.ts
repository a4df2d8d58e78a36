import * as z from 'zod';

// Coder writes "no value" as an absent key, null, "" or the all-zero UUID, and its enums grow between
// releases. So only identifiers are required, and states are plain strings.

const NIL_UUID = '00000000-0000-0000-0000-000000000000';

export const required = z.string().min(1);
export const text = required.optional().catch(undefined);
export const reference = text.transform((id) => (id === NIL_UUID ? undefined : id));
export const flag = z.boolean().optional().catch(undefined);
export const count = z.number().optional().catch(undefined);

/** In UTC with three decimals, so that two times compare as strings. Go's zero time is no time. */
export const time = text.transform((value) => {
  const ms = Date.parse(value ?? '');
  return ms > 0 ? new Date(ms).toISOString() : undefined;
});

export function maybe<Shape extends z.ZodType>(shape: Shape): z.ZodType<z.output<Shape> | undefined> {
  return shape.optional().catch(undefined);
}

/** Go writes an empty list as null. A malformed item is an error, never a shorter list. */
export function listOf<Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> {
  return z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);
}
