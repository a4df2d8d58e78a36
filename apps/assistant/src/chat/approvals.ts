import { randomUUID } from 'node:crypto';
import { missingScope, type Principal, type Scope } from '@quarterdeck/auth';
import { AppError, withinTime } from '@quarterdeck/base';
import { maySee } from './ownership.js';

export type Decision = 'approved' | 'declined' | 'unanswered';

interface Answer {
  decision: Decision;
  /** The name of whoever gave it. */
  by?: string;
}

interface Question {
  /** The user of its turn. */
  owner: string;
  /** What its calls need. A person's narrow token must not approve what their wide one began. */
  scopes: Scope[];
}

/** The approvals that wait for a person. Each takes one answer, and ends with its turn. */
export class Approvals {
  private readonly open = new Map<string, Question & { decide: (answer: Answer) => void }>();

  constructor(private readonly timeoutMs: number) {}

  ask(question: Question, signal: AbortSignal): { id: string; answer: Promise<Answer> } {
    const id = randomUUID();
    const answered = (): Promise<Answer> =>
      new Promise((decide) => this.open.set(id, { ...question, decide }));
    const answer = withinTime({ ms: this.timeoutMs, signal }, answered)
      .catch(() => undefined)
      .then((given): Answer => {
        this.open.delete(id);
        return given ?? { decision: 'unanswered' };
      });
    return { id, answer };
  }

  answer(id: string, approved: boolean, principal: Principal): void {
    const question = this.open.get(id);
    if (!question || !maySee(principal, question.owner))
      throw new AppError('not_found', 'This approval is not open: it was answered, or its turn has ended.', {
        hint: 'Ask again.',
        reason: 'approval_not_found',
      });
    const refusal = question.scopes.map((scope) => missingScope(principal, scope)).find(Boolean);
    if (refusal) throw refusal;
    this.open.delete(id);
    question.decide({ decision: approved ? 'approved' : 'declined', by: principal.name });
  }
}
