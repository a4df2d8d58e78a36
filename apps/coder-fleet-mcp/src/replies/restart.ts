import { isAppError } from '@quarterdeck/base';
import { ok, type Outcome, type ToolContext, warning } from '@quarterdeck/mcp-core';
import type { Services } from '../services.js';
import { toAgent } from '../services/directory.js';
import { warningOf } from '../services/status.js';
import type { RestartReply, RestartRequest } from '../tools/restart-agent.js';

export async function restart(
  { agent_name }: RestartRequest,
  { services: { directory, lifecycle }, ...call }: ToolContext<Services>,
): Promise<Outcome<RestartReply>> {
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
}
