import type { Status } from '../agent.js';
import type { AgentCall } from '../bulk.js';
import type { AgentRepository } from '../repositories/agent-repository.js';
import { isBeingDeleted } from '../repositories/builds.js';
import { buildVerdict } from '../repositories/workspace-state.js';
import type { Changes, Unsaved } from './changes.js';
import { statusOf } from './status.js';

/** What a deletion would put an end to. */
export interface Review extends Omit<Unsaved, 'doubt'> {
  agent_name: string;
  status: Status;
  busy: boolean;
  needs_force: boolean;
  /** A sentence for each risk. */
  risks: string[];
  /** Whether it works, has not ended well, or may hold unpushed changes. */
  isUnfinished: boolean;
}

/** Undefined when the workspace is gone, and only its chat or task can be left. */
export async function reviewDeletion(
  name: string,
  { changes, agents }: { changes: Pick<Changes, 'unsaved'>; agents: Pick<AgentRepository, 'find'> },
  { force }: { force: boolean },
  call: AgentCall,
): Promise<Review | undefined> {
  const { directory, signal } = call;
  const { workspace, conversation } = await directory.find(name, signal);
  if (!workspace) return undefined;
  if (!conversation && !force) throw await directory.notFound(name, { workspace }, signal);
  const record = conversation && { workspace, conversation };
  const { doubt, ...unsaved }: Unsaved = record
    ? await changes.unsaved(record, call)
    : {
        unpushed_changes: null,
        changes_without_pull_request: null,
        doubt: "It is no agent and may be someone's everyday workspace. Its changes are not known.",
      };

  const { activity } = conversation ?? {};
  let busy = activity?.state === 'busy' || activity?.state === 'starting';
  if (!busy && unsaved.unpushed_changes === false) {
    // Scanning many agents takes a while, in which this one may have been given new work.
    const now = (await agents.find(name, signal)).conversation;
    const hasQueue = (await now?.readLastTurn(signal))?.hasQueue ?? false;
    busy = hasQueue || now?.activity.state === 'busy' || now?.activity.since !== activity?.since;
  }
  const openEnd = activity?.awaitsReply
    ? 'It waits for a reply.'
    : activity?.ending?.hasFailed && 'Its last turn failed.';
  const risks = [
    busy && 'It is busy.',
    openEnd,
    unsaved.unpushed_changes
      ? 'It has uncommitted changes.'
      : unsaved.changes_without_pull_request && 'It has changes with no pull request.',
    doubt,
  ];
  // A deletion that has begun is seen through.
  const isLeaving = isBeingDeleted(workspace);
  return {
    agent_name: workspace.name,
    status: record ? statusOf(record).status : (buildVerdict(workspace)?.state ?? 'idle'),
    busy,
    ...unsaved,
    needs_force: !conversation?.ownsWorkspace,
    risks: risks.flatMap((risk) => risk || []),
    isUnfinished: !isLeaving && (busy || Boolean(openEnd) || unsaved.unpushed_changes !== false),
  };
}
