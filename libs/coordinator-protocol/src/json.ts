import { isDeeperThan, MAX_VALUE_DEPTH } from '@quarterdeck/base';
import * as z from 'zod';

export const JsonObject = z.record(z.string(), z.unknown());
export type JsonObject = z.output<typeof JsonObject>;

/**
 * Limits the nesting of a free-form value in a request. Replies are read without this limit, so that one
 * deep value on another coordinator does not spoil a whole list.
 */
export const shallow = <Schema extends z.ZodType>(schema: Schema): Schema =>
  schema.refine(
    (value) => !isDeeperThan(MAX_VALUE_DEPTH, value),
    `The value is nested more than ${MAX_VALUE_DEPTH} levels deep`,
  );

export const ShallowObject = shallow(JsonObject);

/** A field that some routes send as null and others leave out. */
export const orNull = <Schema extends z.ZodType>(schema: Schema): z.ZodDefault<z.ZodNullable<Schema>> =>
  schema.nullable().default(null);
