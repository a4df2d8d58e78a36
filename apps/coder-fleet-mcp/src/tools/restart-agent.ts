import { changes, ok, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Agent, AgentName, WaitSeconds } from '../agent.js';
import { defineTool } from '../define-tool.js';

export const restartAgent = defineTool({
  name: 'restart_agent',
  title: 'Restart an agent',
  description:
    "Stops an agent's workspace and starts it again. If time runs out between the two, calling again finishes it.",
  input: z.object({ agent_name: AgentName, timeout_seconds: WaitSeconds }),
  output: z.object({ agent: Agent }),
  annotations: changes({ destructive: true, idempotent: false }),
  async handler({ agent_name }, { services: { directory, lifecycle }, ...call }) {
    const before = await directory.require(agent_name, call.signal);
    const { result, step } = await lifecycle.restart(before.workspace, { ...call, directory });
    const agent = await directory.describeOne(await directory.require(agent_name, call.signal), call.signal);
    if (result !== 'pending') {
      const isWell = agent.status !== 'failed' && agent.status !== 'disconnected';
      return (isWell ? ok : warning)(`Restarted "${agent.name}". It is ${agent.status}.`, { agent });
    }
    return warning(
      step === 'stop'
        ? `Time ran out while "${agent.name}" was stopping, so it has not been started. Call restart_agent again to finish.`
        : `"${agent.name}" was stopped and is now starting. Follow it with wait_for_agents.`,
      { agent },
    );
  },
});
