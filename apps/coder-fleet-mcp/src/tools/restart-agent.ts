import { changes } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Agent, AgentName, WaitSeconds } from '../agent.js';
import { defineTool } from '../define-tool.js';

const Input = z.object({ agent_name: AgentName, timeout_seconds: WaitSeconds });

const Output = z.object({ agent: Agent });

export type RestartRequest = z.output<typeof Input>;
export type RestartReply = z.input<typeof Output>;

export const restartAgent = defineTool({
  name: 'restart_agent',
  title: 'Restart an agent',
  description:
    "Stops an agent's workspace and starts it again. If time runs out between the two, calling again finishes it.",
  input: Input,
  output: Output,
  annotations: changes({ destructive: true, idempotent: false }),
  cli: { several: 'each' },
  handler: (input, context) => context.services.replies.restart(input, context),
});
