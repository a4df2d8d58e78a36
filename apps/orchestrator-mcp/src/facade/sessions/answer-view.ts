import { parseJson } from '@quarterdeck/base';
import type { View } from '@quarterdeck/terminal';
import { requestsView } from './requests.js';
import type { TurnReply } from './turn-reply.js';
import { describeSpending } from './usage.js';

type Shown = Omit<TurnReply, 'session_id' | 'status'>;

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
  const { result_text = '', result_data, worktree, denied, title, reference, requests } = turn;
  return [
    ...resultView(result_text, result_data),
    worktree?.removed === false && {
      facts: { worktree: worktree.path, branch: worktree.branch, changed: worktree.changed_files },
    },
    { facts: { title, reference, denied, ...describeSpending(turn) } },
    ...requestsView(requests),
  ];
}
