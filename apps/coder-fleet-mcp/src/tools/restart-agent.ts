import { isAppError } from '@quarterdeck/base';
import { changes, ok, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { Agent, AgentName, WaitSeconds } from '../agent.js';
import { defineTool } from '../define-tool.js';
import { toAgent } from '../services/directory.js';
import { warningOf } from '../services/status.js';

export const restartAgent = defineTool({
  name: 'restart_agent',
  title: 'Restart an agent',
  description:
    "Stops an agent's workspace and starts it again. If time runs out between the two, calling again finishes it.",
  input: z.object({ agent_name: AgentName, timeout_seconds: WaitSeconds }),
  output: z.object({ agent: Agent }),
  annotations: changes({ destructive: true, idempotent: false }),
  cli: { several: 'each' },
  async handler({ agent_name }, { services: { directory, lifecycle }, ...call }) {
    const before = await directory.require(agent_name, call.signal);
    const { result, step, workspace, unwatched } = await lifecycle.restart(before.workspace, {
      ...call,
      directory,
    });
    let unread = '';
    let amiss: string | undefined;
    const agent = await directory
      .require(agent_name, call.signal)
      .then((record) => {
        amiss = warningOf(record);
        return directory.describeOne(record, call.signal);
      })
      .catch((error: unknown) => {
        if (!isAppError(error) || call.signal.aborted) throw error;
        // The builds were sent, and an error here would invite a second restart.
        unread = ` Its present state is unknown: ${error.message}`;
        const conversation = { ...before.conversation, activity: { state: 'starting' as const } };
        return toAgent({ workspace, conversation }, undefined);
      });
    if (result === 'undone')
      return warning(`Restarted "${agent.name}", but a later build has stopped it.`, { agent });
    if (result !== 'pending') {
      if (unread)
        return warning(`Restarted "${agent.name}".${unread} Follow it with wait_for_agents.`, { agent });
      const isWell = agent.status !== 'failed' && agent.status !== 'disconnected' && !amiss;
      return (isWell ? ok : warning)(
        `Restarted "${agent.name}". It is ${agent.status}. ${amiss ?? ''}`.trim(),
        { agent },
      );
    }
    const cause = unwatched ? `${unwatched} That was` : 'Time ran out';
    return warning(
      step === 'stop'
        ? `${cause} while "${agent.name}" was stopping, so it has not been started. Call restart_agent again to finish.`
        : `"${agent.name}" was stopped and is now starting. Follow it with wait_for_agents.`,
      { agent },
    );
  },
});
