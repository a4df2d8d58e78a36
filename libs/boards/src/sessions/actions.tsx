import { useMutation, useQueryClient } from '@tanstack/react-query';
import type { ReactNode } from 'react';
import { useCan } from '../data/access.js';
import { callTool } from '../data/calls.js';
import { useChange } from '../data/changes.js';
import { plural, webAddress } from '../model/format.js';
import { ApiError } from '../model/reply.js';
import { ORCHESTRATOR, type Session } from '../model/session.js';
import { Button } from '../ui/button.js';
import { confirm } from '../ui/dialog.js';
import { toast, toastProblem } from '../ui/toast.js';
import { callMerge, forgetMerge, isPending, noteMerge, type Target, useMergeOf } from './merges.js';
import { useUnsentCount } from './review.js';

interface Props {
  target: Target;
  className?: string;
}

interface CallProps {
  tool: string;
  className?: string;
  /** Resolves to the arguments, or to false if the person thought better of it. */
  prepare: () => Promise<object | false> | object;
  onDone: (reply: { status: string; message: string; data: unknown }) => void;
  children: ReactNode;
}

/** It is there only for those who may call its tool. */
function CallButton({ tool, className, prepare, onDone, children }: CallProps): ReactNode {
  const change = useChange(ORCHESTRATOR);
  async function call(): Promise<void> {
    const args = await prepare();
    const reply = args && (await change.run(tool, args));
    if (reply) onDone(reply);
  }
  return (
    useCan(ORCHESTRATOR)(tool) && (
      <Button className={className} isBusy={change.isBusy} onClick={() => void call().catch(toastProblem)}>
        {children}
      </Button>
    )
  );
}

const toneOf = (status: string): 'ok' | 'warning' => (status === 'ok' ? 'ok' : 'warning');

/** A merge or a push takes the newest work, which must be the work that the person was asked about. */
async function checkSameTurn({ id, title, runId }: Target): Promise<void> {
  const { data } = await callTool<Session>(ORCHESTRATOR, 'get_agent_session_status', { session_id: id });
  if (data.run_id !== runId)
    throw new ApiError(`“${title}” has had another turn meanwhile, so nothing was done. Review it again.`);
}

export function MergeButton({
  target,
  into,
  label = 'Merge',
  className,
}: Props & { into?: string; label?: string }): ReactNode {
  const client = useQueryClient();
  const start = useMutation({
    async mutationFn(asked: Target) {
      await checkSameTurn(asked);
      noteMerge(asked, await callMerge({ session_ids: [asked.id] }));
    },
    onError: toastProblem,
    onSettled: () => void client.invalidateQueries(),
  });
  const isMerging = isPending(useMergeOf(target)) || start.isPending;
  const unsent = useUnsentCount(target.id);
  const loss = unsent > 0 ? ` You have ${plural(unsent, 'comment')} that the agent has not been sent.` : '';
  const question = {
    title: `Merge “${target.title}”?`,
    body: `Its work goes into ${into ?? 'the branch that it started from'}. If it has a check, that must pass on the merged result first.${loss}`,
    action: 'Merge',
  };
  return (
    useCan(ORCHESTRATOR)('merge_agent_sessions') && (
      <Button
        className={className}
        isBusy={isMerging}
        onClick={() => void confirm(question).then((isYes) => isYes && start.mutate(target))}
      >
        {isMerging ? 'Merging…' : label}
      </Button>
    )
  );
}

export function PublishButton({ target }: Props): ReactNode {
  const { id, title } = target;
  const question = {
    title: `Publish “${title}”?`,
    body: 'Its branch is pushed to the repository’s remote, and a pull request is opened where that is possible.',
    action: 'Publish',
  };
  return (
    <CallButton
      tool="publish_agent_session"
      prepare={async () =>
        (await confirm(question)) && checkSameTurn(target).then(() => ({ session_id: id }))
      }
      onDone={({ status, message, data }) => {
        const href = webAddress((data as { pull_request_url?: string }).pull_request_url);
        toast({
          text: message,
          tone: toneOf(status),
          link: href ? { label: 'Pull request', href } : undefined,
        });
      }}
    >
      Publish
    </CallButton>
  );
}

/** Also takes a failure that left no work out of the inbox, which is then called dismissing it. */
export function DiscardButton({
  target: { id, title },
  label = 'Discard',
  className,
}: Props & { label?: string }): ReactNode {
  const question = {
    title: `${label} “${title}”?`,
    body: 'It leaves the inbox. If it has a worktree and a branch, they are removed, and a git ref keeps the work. Its transcript stays.',
    action: label,
    isDangerous: true,
  };
  return (
    <CallButton
      tool="discard_agent_sessions"
      className={className}
      prepare={async () => (await confirm(question)) && { session_ids: [id] }}
      onDone={({ status, message, data }) => {
        const ref = (data as { results: { ref: string | null }[] }).results[0]?.ref;
        const done = ref
          ? `Discarded “${title}”. ${ref} keeps its work.`
          : `Dismissed “${title}”. It had left no work.`;
        forgetMerge(id);
        toast({ text: status === 'ok' ? done : message, tone: toneOf(status) });
      }}
    >
      {label}
    </CallButton>
  );
}

export function StopButton({ target: { id, title } }: Props): ReactNode {
  const question = {
    title: `Stop “${title}”?`,
    body: 'The sessions that it started stop too. Their files and history stay, and they can be resumed.',
    action: 'Stop',
    isDangerous: true,
  };
  return (
    <CallButton
      tool="stop_agent_session"
      prepare={async () => (await confirm(question)) && { session_id: id }}
      onDone={({ status, message }) => toast({ text: message, tone: toneOf(status) })}
    >
      Stop
    </CallButton>
  );
}

const ERRANDS = {
  retry: { prompt: 'Your last turn failed. Find out why, and finish the task.' },
  resolve: {
    prompt:
      'Your work no longer merges cleanly. Its target has been merged into your worktree: resolve any conflicts, and keep the intent of both sides.',
    merge_target: true,
  },
  mend: {
    prompt:
      'The check failed on your work merged with its target. The target has been merged into your worktree: make the check pass.',
    merge_target: true,
  },
  unblock: { prompt: 'Your work could not be merged. Remove the cause, which the merge gave as follows.' },
};
export type Errand = keyof typeof ERRANDS;

/** Gives the agent another turn with a standing instruction. */
export function ErrandButton({
  target: { id, title },
  errand,
  cause,
  className,
  children,
}: Props & { errand: Errand; cause?: string; children: ReactNode }): ReactNode {
  const prompt = [ERRANDS[errand].prompt, cause].filter(Boolean).join('\n\n');
  return (
    <CallButton
      tool="resume_agent_session"
      className={className}
      prepare={() => ({ session_id: id, mode: 'async_poll', ...ERRANDS[errand], prompt })}
      onDone={() => {
        forgetMerge(id);
        toast({ text: `Sent “${title}” back to its agent.` });
      }}
    >
      {children}
    </CallButton>
  );
}
