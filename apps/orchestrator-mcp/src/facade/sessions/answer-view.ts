import { parseJson } from '@quarterdeck/base';
import type { WorktreeSummary } from '@quarterdeck/coordinator-protocol';
import type { View } from '@quarterdeck/terminal';
import { failureView } from '../worktrees/program-output.js';
import { describeVerdict } from '../worktrees/verdict.js';
import { requestsView } from './requests.js';
import type { TurnReply } from './turn-reply.js';
import { describeSpending } from './usage.js';

type Shown = Omit<TurnReply, 'session_id' | 'status' | 'worktree'> & {
  worktree?: WorktreeSummary & { changed_files?: string[] };
};

/** Beside a text, longer data would push the text off the screen. */
const MAX_DATA_LINES = 12;

function resultView(text: string, data: Shown['result_data']): View {
  const isJson = typeof parseJson(text) === 'object';
  const answer = isJson ? { verbatim: text.trimEnd() } : { prose: text };
  if (!data) return [answer];
  const json = JSON.stringify(data, null, 2);
  if (text === '' || JSON.stringify(parseJson(text)) === JSON.stringify(data)) return [{ verbatim: json }];
  const isLong = json.split('\n').length > MAX_DATA_LINES;
  return [answer, isLong ? { prose: '--json has its result_data too.', style: 'dim' } : { verbatim: json }];
}

/** How a terminal shows a turn: its answer, where its work is, what it cost, and what it was denied or asks. */
export function answerView(turn: Shown): View {
  const { result_text = '', result_data, worktree, setup, check, denied, title, reference, requests } = turn;
  return [
    ...resultView(result_text, result_data),
    ...failureView(setup),
    ...failureView(check),
    {
      facts: {
        ...(worktree?.removed === false && {
          worktree: worktree.path,
          branch: worktree.branch,
          changed: worktree.changed_files,
        }),
        check: check && describeVerdict(check),
        merged_as: worktree?.merged_commit,
        kept_in: worktree?.kept_ref,
        title,
        reference,
        denied,
        ...describeSpending(turn),
      },
    },
    ...requestsView(requests),
  ];
}
