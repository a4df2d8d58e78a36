import { countOf } from '@quarterdeck/base';
import { CommandResult, type RunReport, Worktree } from '@quarterdeck/coordinator-protocol';
import { itemsThatFit } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import type { Services } from '../services.js';
import { shownCommand } from '../worktrees/program-output.js';
import { worktreeOfTurn } from '../worktrees/record.js';
import { doubtAbout, Verdict, verdictOf } from '../worktrees/verdict.js';
import type { TurnState } from './turn-state.js';

const ShownWorktree = Worktree.omit({ renames: true });

/** What a turn that is over has left besides its answer. */
export const TurnFacts = z.object({
  worktree: ShownWorktree.optional(),
  setup: CommandResult.optional(),
  check: Verdict.optional(),
  denied: z.array(z.string()).optional(),
});

export const LIST_SHARE = 1 / 6;
const OUTPUT_SHARE = 1 / 3;
/** A runner lists no more denials than this. */
const MOST_COUNTED = 50;

/** `note` is for the message, and makes the reply a warning unless it is empty. */
export async function turnFactsOf(
  turn: TurnState,
  report: RunReport & { stale: boolean | null },
  { redactor, settings }: Services,
  maxBytes: number,
): Promise<{ fields: z.output<typeof TurnFacts>; note: string }> {
  const worktree = report.worktree && (await worktreeOfTurn(report.worktree, turn, settings));
  const check = report.check && verdictOf(report.check, report.stale, redactor, maxBytes * OUTPUT_SHARE);
  const leading = (list: string[]): string[] => itemsThatFit(list, maxBytes * LIST_SHARE);
  const refused = report.denied?.map((request) => redactor.mask(request, { maxLength: 300 })) ?? [];
  const changed = worktree?.changed_files ?? [];
  const [shownRefused, shownChanged] = [leading(refused), leading(changed)];
  const notes = [
    doubtAbout(check),
    refused.length > 0 &&
      ` Its blueprint's permissions denied ${refused.length > MOST_COUNTED ? `more than ${MOST_COUNTED} requests` : countOf(refused.length, 'request')}, so the work may be incomplete.`,
    shownRefused.length < refused.length && ` Showing the first ${shownRefused.length}.`,
    shownChanged.length < changed.length &&
      ` Showing ${shownChanged.length} of ${changed.length} changed files; git in the worktree has all.`,
  ];
  return {
    fields: {
      worktree: worktree ? ShownWorktree.parse({ ...worktree, changed_files: shownChanged }) : undefined,
      setup: report.setup ? shownCommand(report.setup, redactor, maxBytes * OUTPUT_SHARE) : undefined,
      check: check ?? undefined,
      denied: refused.length > 0 ? shownRefused : undefined,
    },
    note: notes.filter(Boolean).join(''),
  };
}
