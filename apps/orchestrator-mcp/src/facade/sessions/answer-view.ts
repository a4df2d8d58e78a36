import type { View } from '@quarterdeck/terminal';

interface Shown {
  result_text?: string;
  result_data?: object | null;
  worktree?: { path: string; branch: string; changed_files: string[]; removed: boolean };
  denied?: string[];
}

/** How a terminal shows an agent's answer: its text and data, where its work is, and what it was denied. */
export const answerView = ({ result_text, result_data, worktree, denied }: Shown): View => [
  result_text && { prose: result_text },
  result_data && { verbatim: JSON.stringify(result_data, null, 2) },
  worktree?.removed === false && {
    facts: { worktree: worktree.path, branch: worktree.branch, changed: worktree.changed_files },
  },
  { facts: { denied } },
];
