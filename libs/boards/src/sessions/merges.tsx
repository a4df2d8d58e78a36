// A merge runs its check, which may take minutes. It is kept as a draft and followed from the frame, so that
// neither another view nor a reload loses its outcome.
import { useQueryClient } from '@tanstack/react-query';
import { type ReactNode, useEffect } from 'react';
import { NOT_PASSED_ON, toError, type ToolReply } from '../model/reply.js';
import { hrefOf } from '../model/route.js';
import { type CommandResult, ORCHESTRATOR } from '../model/session.js';
import { platform } from '../platform.js';
import { updateDraft, useDraft } from '../ui/draft.js';
import { toast } from '../ui/toast.js';

const WAIT_SECONDS = 3;
const PAUSE_MS = 1000;

interface MergeResult {
  outcome: 'merged' | 'conflict' | 'check_failed' | 'nothing_to_merge' | 'blocked';
  message: string;
  into: string | null;
  checked?: boolean;
  check: CommandResult | null;
  setup?: CommandResult;
  needs_resume?: boolean;
  warnings?: string[];
}

/** The turn of a session that an action is about. */
export interface Target {
  id: string;
  title: string;
  runId: string | undefined;
}

/** With neither `result` nor `failure` it is under way. */
export interface Merge extends Target {
  mergeId?: string;
  result?: MergeResult;
  failure?: string;
}

type MergeReply = ToolReply<{ merge_id: string; results: MergeResult[] } | undefined>;

const NAME = 'merges';
const NONE: Merge[] = [];

export const isPending = (merge: Merge | undefined): boolean =>
  merge !== undefined && !merge.result && !merge.failure;

function keep(id: string, merge?: Merge): void {
  updateDraft(NAME, NONE, (all) => [...all.filter((each) => each.id !== id), ...(merge ? [merge] : [])]);
}

export const forgetMerge = (id: string): void => keep(id);

/** The merge of this turn that is under way or did not go through. */
export const useMergeOf = ({ id, runId }: Partial<Target>): Merge | undefined =>
  useDraft(NAME, NONE).find((merge) => merge.id === id && merge.runId === runId);

/** A failed reply may carry the merge's id and results, so it is not thrown. */
export const callMerge = (args: object, signal?: AbortSignal): Promise<MergeReply> =>
  platform().call(ORCHESTRATOR, 'merge_agent_sessions', { ...args, timeout_seconds: WAIT_SECONDS }, signal);

/** Records what a reply says of a merge, and tells of its end. Returns whether it has ended. */
export function noteMerge(target: Target, { status, message, data }: MergeReply): boolean {
  const { id, title, runId } = target;
  const result = data?.results[0];
  const failure = !result && status === 'error' ? message : undefined;
  const isSettled = result?.outcome === 'merged' || result?.outcome === 'nothing_to_merge';
  keep(id, isSettled ? undefined : { id, title, runId, mergeId: data?.merge_id, result, failure });
  if (isSettled) {
    const tone = result.checked && !result.warnings ? 'ok' : 'warning';
    toast({ text: `“${title}”: ${[result.message, ...(result.warnings ?? [])].join(' ')}`, tone });
  } else if (result ?? failure) {
    const text = result ? `“${title}” was not merged.` : `The merge of “${title}” did not report an outcome.`;
    toast({ text, tone: 'error', link: { label: 'See why', href: hrefOf('sessions', [id, 'changes']) } });
  }
  return Boolean(result ?? failure);
}

function replyIfDeclined(error: unknown): MergeReply | undefined {
  const { code, message } = toError(error);
  if (code !== NOT_PASSED_ON) return undefined;
  return { status: 'error', message: `The merge may still go through. ${message}`, data: undefined };
}

function Follower({ id, title, runId, mergeId }: Merge): ReactNode {
  const client = useQueryClient();
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    let timer = setTimeout(() => void ask(), 0);
    async function ask(): Promise<void> {
      const reply = await callMerge({ merge_id: mergeId }, signal).catch(replyIfDeclined);
      if (signal.aborted) return;
      // An outage says nothing about the merge, which goes on without us.
      const isOutage = !reply || (!reply.data && reply.error?.retryable);
      if (!isOutage && noteMerge({ id, title, runId }, reply)) void client.invalidateQueries();
      else timer = setTimeout(() => void ask(), PAUSE_MS);
    }
    return () => {
      controller.abort();
      clearTimeout(timer);
    };
  }, [client, id, title, runId, mergeId]);
  return null;
}

/** Follows one merge at a time, since each wait takes one of the browser's few connections. */
export function MergeFollower(): ReactNode {
  const merge = useDraft(NAME, NONE).find(isPending);
  return merge && <Follower {...merge} />;
}
