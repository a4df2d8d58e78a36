import type { Check } from './check.js';
import { differs, fact, notTried } from './fact.js';
import { countsOf, findLeftovers, isEmpty } from './leftovers.js';
import { SCRATCH_FILE, scratchQuestion } from './prompts.js';
import type { TestAgent } from './test-agent.js';

export const uncommitted: Check = {
  name: 'uncommitted-work',
  assumption: 'A new file shows in `get_agent_changes`.',
  needs: 'idle',
  chatsOnly: true,
  async run(agent) {
    const { input, expected } = scratchQuestion(`/tmp/${agent.name}`);
    await agent.send(input);
    if (!(await agent.ending()).answer?.includes(expected))
      throw notTried`the model did not make the scratch repository`;
    const { has_uncommitted, files } = await agent.run.fleet.call('get_agent_changes', {
      agent_name: agent.name,
    });
    if (has_uncommitted && files?.some((file) => file.uncommitted && file.path.endsWith(SCRATCH_FILE)))
      return;
    if (!(await agent.hasCalled(/write|edit/))) throw notTried`the model wrote the file without a file tool`;
    throw differs`the new file is not shown; uncommitted: ${has_uncommitted}, files: ${files?.length}`;
  },
};

export const keepUnfinished: Check = {
  name: 'keep-unfinished',
  assumption: '`delete_agent` with `keep_unfinished` spares the agent.',
  needs: 'idle',
  async run({ name, run: { fleet, coder } }) {
    const request = { agent_name: name, keep_unfinished: true };
    // A dry run first, since the later checks need the agent.
    const preview = await fleet.call('delete_agent', { ...request, dry_run: true });
    if (!preview.kept) throw differs`it would be deleted; unpushed changes: ${preview.unpushed_changes}`;
    const { kept, unpushed_changes } = await fleet.call('delete_agent', request);
    const transition = (await coder.workspaces.findOwn(name))?.latest_build.transition;
    if (!kept || transition !== 'start') throw differs`it was not spared`;
    return unpushed_changes ? fact`spared for its changes` : fact`spared because its changes are not known`;
  },
};

export const restart: Check = {
  name: 'restart-keeps-role',
  assumption: 'A restarted agent comes back with its preset.',
  needs: 'idle',
  async run(agent) {
    const { fleet, deployment, timing } = agent.run;
    const timeout_seconds = fleet.seconds(timing.buildMs * 2);
    await fleet.call('restart_agent', { agent_name: agent.name, timeout_seconds });
    await agent.ending(timing.buildMs);
    if (!deployment.role) throw notTried`it restarted, but the template has no presets`;
    const { role } = await agent.details();
    if (role !== deployment.role) throw role ? differs`it has another role` : differs`it has no role`;
  },
};

export const stop: Check = {
  name: 'stop-stays-stopped',
  assumption: 'An agent that is stopped while it works does not start its workspace again.',
  needs: 'idle',
  async run(agent) {
    const { fleet, timing } = agent.run;
    await agent.startLongWork();
    const timeout_seconds = fleet.seconds(timing.buildMs);
    const stopped = await fleet.call('stop_agent', { agent_name: agent.name, timeout_seconds });
    const { status } = await watchFor(
      agent,
      () => agent.details(),
      (now) => now.status !== 'stopped',
    );
    if (stopped.status !== 'stopped' || status !== 'stopped')
      throw differs`it is ${stopped.status} after the stop, and then ${status}`;
  },
};

/** A chat that undoes a stop or a deletion first needs a failed tool call and a reply from its model. */
function watchFor<T>(agent: TestAgent, read: () => Promise<T>, isUndone: (value: T) => boolean): Promise<T> {
  return agent.poll(read, isUndone, agent.run.timing.quietMs * 3);
}

async function expectDeletion(agent: TestAgent): Promise<void> {
  const { fleet, timing } = agent.run;
  const timeout_seconds = fleet.seconds(timing.buildMs);
  const { status } = await fleet.call('delete_agent', { agent_name: agent.name, timeout_seconds });
  if (status !== 'deleted') throw differs`it is ${status} after ${timeout_seconds} s`;
  const left = await watchFor(
    agent,
    () => findLeftovers(agent),
    (now) => now.workspaces.length > 0,
  );
  if (!isEmpty(left)) throw differs`left are ${countsOf(left)}`;
  if (agent.created?.kind === 'chat' && !(await agent.chat()).archived)
    throw differs`the chat is not archived`;
}

export const deleteWorking: Check = {
  name: 'delete-working',
  assumption: 'Deleting a working agent leaves no workspace, not even one that its chat made.',
  needs: 'idle',
  async run(agent) {
    await agent.startLongWork();
    await expectDeletion(agent);
  },
};

export const deletion: Check = {
  name: 'delete',
  assumption: 'Deletion leaves no workspace, and archives the chat.',
  needs: 'agent',
  run: expectDeletion,
};
