import { ResultRow } from '@quarterdeck/mcp-core';
import * as z from 'zod';

type OneOrMany<Shape extends z.ZodRawShape> = { [Key in keyof Shape]: z.ZodOptional<Shape[Key]> } & {
  results: z.ZodOptional<z.ZodType<ResultRow[], ResultRow[]>>;
};

/** The output of a tool that takes one agent or several: its own fields, or a row of them for each. */
export function oneOrMany<Shape extends z.ZodRawShape>(shape: Shape): z.ZodObject<OneOrMany<Shape>> {
  const { agent_name: _, status, ...fields } = shape as z.ZodRawShape;
  const row = z.object({ ...fields, ...(status && { agent_status: status }) }).partial();
  const results: z.ZodType<ResultRow[], ResultRow[]> = z.array(ResultRow.extend(row.shape));
  return z.object(shape).partial().extend({ results: results.optional() }) as z.ZodObject<OneOrMany<Shape>>;
}
