import { parseJson } from '@quarterdeck/base';
import type { View } from '@quarterdeck/terminal';

interface Shown {
  result_text?: string;
  result_data?: object | null;
  worktree?: { path: string; branch: string; changed_files: string[]; removed: boolean };
  denied?: string[];
}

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

/** How a terminal shows an agent's answer: its text and data, where its work is, and what it was denied. */
export const answerView = ({ result_text = '', result_data, worktree, denied }: Shown): View => [
  ...resultView(result_text, result_data),
  worktree?.removed === false && {
    facts: { worktree: worktree.path, branch: worktree.branch, changed: worktree.changed_files },
  },
  { facts: { denied } },
];
