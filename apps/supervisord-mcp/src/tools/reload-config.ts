import { READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { HostInput } from '../schemas.js';

const Names = z.array(z.string());
const Lists = z.object({
  added: Names,
  changed: Names,
  removed: Names,
  would_stop: Names,
  protected: Names.optional(),
});
const Difference = z.object({
  host: z.string().optional(),
  group: z.string(),
  setting: z.string(),
  old: z.string().nullable(),
  new: z.string().nullable(),
});
const HostRow = z.object({ host: z.string(), ...Lists.partial().shape, rejected: z.string().optional() });

const Input = z.object(HostInput);

const Output = Lists.extend({
  differences: z.array(Difference).optional(),
  hosts: z.array(HostRow).optional(),
});

export type PreviewRequest = z.output<typeof Input>;
export type PreviewReply = z.input<typeof Output>;

export const reloadConfig = defineTool({
  name: 'reload_config',
  title: 'Preview configuration changes',
  description:
    'Reread the config files and report which groups and settings would change, and what apply_config would stop. It applies nothing.',
  input: Input,
  output: Output,
  annotations: READS,
  cli: { aliases: ['reload', 'reread'] },
  handler: (input, context) => context.services.config.preview(input, context),
});
