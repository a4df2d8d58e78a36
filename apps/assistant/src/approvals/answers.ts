import { missingScope, type Principal, type Scope } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import { maySee } from '../chat/ownership.js';
import type { TurnRow } from '../threads/schema.js';
import type { Turns } from '../threads/turns.js';
import type { Tally } from './policy.js';

export type Decision = NonNullable<TurnRow['decision']>;

/** What is stored of a waiting approval beside its calls, so that any service can take its answer and go on. */
export interface Question {
  /** What its calls need. A person's narrow token must not approve what their wide one began. */
  scopes: Scope[];
  /** In epoch milliseconds. */
  expiresAt: number;
  tally: Tally;
}

export const questionOf = ({ question }: TurnRow): Question | undefined =>
  question === null ? undefined : (JSON.parse(question) as Question);

const notOpen = (): AppError =>
  new AppError('not_found', 'This approval is not open: it was answered, or its turn has ended.', {
    hint: 'Ask again.',
    reason: 'approval_not_found',
  });

/** Takes a person's answer, once. The service that holds the turn hears of it through the database. */
export async function answerApproval(
  turns: Turns,
  { id, approved }: { id: string; approved: boolean },
  principal: Principal,
): Promise<void> {
  const turn = await turns.find('approval_id', id);
  if (!turn || turn.decision || !maySee(principal, turn.owner)) throw notOpen();
  const refusal = questionOf(turn)!
    .scopes.map((scope) => missingScope(principal, scope))
    .find(Boolean);
  if (refusal) throw refusal;
  const decision = approved ? 'approved' : 'declined';
  if (!(await turns.decide(id, { decision, answered_by: principal.name }))) throw notOpen();
}
