import { type Deadline, sleep } from '@quarterdeck/base';
import type { Chat, Task, Workspace } from '@quarterdeck/coder-client';
import { AGENT_LABEL } from '../../src/repositories/chat-creation.js';
import { interruptChat } from '../../src/repositories/chat-interruption.js';
import { type Fact, fact } from './fact.js';
import type { Fleet } from './fleet.js';
import type { TestAgent } from './test-agent.js';

export interface Leftovers {
  workspaces: Workspace[];
  chats: Chat[];
  tasks: Task[];
}

/** A workspace is ours if it is new and is the agent's own, or the one that its chat has made. */
export async function findLeftovers({
  name,
  created,
  run: { coder, deployment },
}: TestAgent): Promise<Leftovers> {
  const [listed = [], known, workspaces, tasks = []] = await Promise.all([
    deployment.chats?.list({ label: `${AGENT_LABEL}:${name}` }),
    // An archived chat is in no list, but still names its workspace.
    created?.kind === 'chat' ? deployment.chats?.get(created.conversation_id) : undefined,
    coder.workspaces.listOwn(),
    deployment.tasks?.listOwn(),
  ]);
  const labelled = listed.filter(({ id, labels }) => labels[AGENT_LABEL] === name && id !== known?.id);
  const chats = known ? [known, ...labelled] : labelled;
  const isOurs = (workspace: Workspace): boolean =>
    !deployment.earlierIds.has(workspace.id) &&
    (workspace.name === name ||
      workspace.id === created?.workspace_id ||
      chats.some(({ workspace_id }) => workspace_id === workspace.id));
  return {
    workspaces: workspaces.filter(isOurs),
    chats: chats.filter(({ archived }) => !archived),
    tasks: tasks.filter(
      (task) =>
        (task.name === name || task.id === created?.conversation_id) &&
        !deployment.earlierIds.has(task.workspace_id ?? ''),
    ),
  };
}

const ROUNDS = 3;
const ignore = (): undefined => undefined;

export const isEmpty = ({ workspaces, chats, tasks }: Leftovers): boolean =>
  workspaces.length + chats.length + tasks.length === 0;

export const countsOf = ({ workspaces, chats, tasks }: Leftovers): Fact =>
  fact`workspaces: ${workspaces.length}, unarchived chats: ${chats.length}, tasks: ${tasks.length}`;

/** Gives what is still there, or undefined if Coder does not tell. It never throws. */
export async function cleanUp(agent: TestAgent, fleet: Fleet): Promise<Leftovers | undefined> {
  for (let round = 0; ; round++) {
    const left = await findLeftovers(agent).catch(ignore);
    if ((left && isEmpty(left)) || round === ROUNDS || fleet.deadline.hasPassed) return left;
    if (round > 0) await sleep(agent.run.timing.quietMs);
    // Where Coder cannot list, the workspace that it is known to have made may still be deleted.
    const names = left ? left.workspaces.map(({ name }) => name) : agent.created ? [agent.name] : [];
    for (const agent_name of names) {
      const timeout_seconds = fleet.seconds(fleet.deadline.leftMs);
      // Only `force` deletes a workspace that has no chat, or that a chat has made.
      await fleet.attempt('delete_agent', { agent_name, force: true, timeout_seconds }).catch(ignore);
    }
    // While a workspace is left, its chat or task keeps it in the user's list of agents.
    if (left?.workspaces.length === 0) await removeConversations(agent, left, fleet.deadline).catch(ignore);
  }
}

async function removeConversations(
  agent: TestAgent,
  { chats, tasks }: Leftovers,
  deadline: Deadline,
): Promise<void> {
  for (const { id } of chats) {
    await interruptChat(agent.chats, id, true, { signal: new AbortController().signal, deadline }).catch(
      ignore,
    );
    await agent.chats.archive(id);
  }
  for (const { id } of tasks) await agent.run.deployment.tasks?.delete(id);
}
