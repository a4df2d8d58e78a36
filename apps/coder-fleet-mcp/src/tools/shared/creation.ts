import * as z from 'zod';
import { AgentName, Prompt, Steering, WaitSeconds } from '../../agent.js';

export const ProjectName = z.string().trim().min(1);

export const newAgent = {
  name: AgentName,
  task: Prompt,
  role: z.string().trim().min(1).optional(),
  parameters: z.record(z.string(), z.unknown()).optional(),
  ...Steering.shape,
};

export const creationOptions = {
  wait: z.boolean().default(false).describe('Until it works.'),
  adopt: z.boolean().default(false).describe('Finish a creation that failed halfway.'),
  timeout_seconds: WaitSeconds,
};
