import { ResultRow } from '@quarterdeck/mcp-core';
import * as z from 'zod';

interface Several {
  matched: z.ZodOptional<z.ZodArray<z.ZodString>>;
  results: z.ZodOptional<z.ZodType<ResultRow[], ResultRow[]>>;
  effect: z.ZodOptional<z.ZodString>;
}
type OneOrMany<Shape extends z.ZodRawShape> = { [Key in keyof Shape]: z.ZodOptional<Shape[Key]> } & Several;

/** The output of a tool that takes one agent or several: its own fields, or a row of them for each. */
export function oneOrMany<Shape extends z.ZodRawShape>(own: Shape): z.ZodObject<OneOrMany<Shape>> {
  // `effect` is of a dry run. A client shows it to the person who approves the call.
  const shape: z.ZodRawShape = { ...own, effect: z.string() };
  const { agent_name: _, status, ...fields } = shape;
  const row = z.object({ ...fields, ...(status && { agent_status: status }) }).partial();
  const results: z.ZodType<ResultRow[], ResultRow[]> = z.array(ResultRow.extend(row.shape));
  return z.object({ ...shape, matched: z.array(z.string()), results }).partial() as unknown as z.ZodObject<
    OneOrMany<Shape>
  >;
}
