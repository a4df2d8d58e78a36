import { clip, countOf } from '@quarterdeck/base';
import type { CommandResult, RunReport } from '@quarterdeck/coordinator-protocol';

/** What a parent is told of one child's run. */
export interface ChildOutcome {
  sessionId: string;
  status: 'completed' | 'failed';
  text: string;
}

export interface RunEnd {
  status: 'completed' | 'failed' | 'stopped';
  error: string | null;
  report: RunReport;
}

/** @limit The characters of a child's answer in a callback. A longer one is cut, with a note on where the rest is. */
const MAX_ANSWER_CHARACTERS = 50_000;
const MAX_OUTPUT_CHARACTERS = 8000;

function howItEnded({ command, passed, exit_status, output }: CommandResult, when = ''): string {
  const shown = `\`${clip(command, 500)}\``;
  if (passed) return `${shown} passed${when}.`;
  const ending = exit_status === null ? 'it was ended before it finished' : `exit status ${exit_status}`;
  return `${shown} failed${when} (${ending}).\n${clip(output, MAX_OUTPUT_CHARACTERS)}`.trimEnd();
}

/** Without a verdict a parent would have only the child's own word. */
function verdictOf({ setup, check, worktree }: RunReport): string | undefined {
  if (setup) return `Its set-up ${howItEnded(setup)}`;
  if (!check) return worktree?.removed === false ? 'No check was run on them.' : undefined;
  const repairs = check.attempts > 1 ? ` after ${countOf(check.attempts - 1, 'repair turn')}` : '';
  return `Its check ${howItEnded(check, repairs)}`;
}

export function childOutcome(sessionId: string, { status, error, report }: RunEnd): ChildOutcome {
  const { result, worktree, denied } = report;
  const answer = result?.result_data ? JSON.stringify(result.result_data, null, 2) : result?.result_text;
  const body = status === 'completed' ? answer || '(no result)' : (error ?? `The run was ${status}.`);
  const parts = [
    body.slice(0, MAX_ANSWER_CHARACTERS),
    body.length > MAX_ANSWER_CHARACTERS && '(Cut here. get_agent_session_result gives the rest.)',
    worktree?.removed === false &&
      `Its changes are in the worktree ${worktree.path}, on the branch ${worktree.branch}.`,
    verdictOf(report),
    denied?.length && `It was denied: ${denied.slice(0, 20).join('; ')}`,
  ];
  // A child's words must not be able to close the element, or to pose as another child's.
  const text = parts
    .filter(Boolean)
    .join('\n\n')
    .replace(/<(?=\/?agent-callback)/gi, '&lt;')
    .replace(/^(?=### Child:)/gm, '\\');
  return { sessionId, status: status === 'completed' ? 'completed' : 'failed', text };
}

export function callbackPrompt(outcomes: readonly ChildOutcome[]): string {
  const [first] = outcomes;
  if (first && outcomes.length === 1) {
    const heading = first.status === 'completed' ? 'Child Result' : 'Error';
    return element(`session="${first.sessionId}" status="${first.status}"`, `## ${heading}\n\n${first.text}`);
  }
  const sections = outcomes.map(
    ({ sessionId, status, text }) => `### Child: ${sessionId} (status: ${status})\n\n${text}`,
  );
  return element(`type="aggregated" count="${outcomes.length}"`, sections.join('\n\n---\n\n'));
}

function element(attributes: string, body: string): string {
  return `<agent-callback ${attributes}>\n${body}\n</agent-callback>\n\nPlease continue your task with this in mind.`;
}
