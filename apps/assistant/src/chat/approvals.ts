import { randomUUID } from 'node:crypto';
import { Refusal } from '../errors.js';

export type Answer = 'approved' | 'declined' | 'unanswered';

/** The questions that wait for a person. Each takes one answer, and ends with its turn. */
export class Approvals {
  private readonly open = new Map<string, (answer: Answer) => void>();

  constructor(private readonly timeoutMs: number) {}

  ask(signal: AbortSignal): { id: string; answer: Promise<Answer> } {
    const id = randomUUID();
    const answer = new Promise<Answer>((resolve) => {
      const lapse = (): void => settle('unanswered');
      const timer = setTimeout(lapse, signal.aborted ? 0 : this.timeoutMs);
      const settle = (given: Answer): void => {
        this.open.delete(id);
        clearTimeout(timer);
        signal.removeEventListener('abort', lapse);
        resolve(given);
      };
      signal.addEventListener('abort', lapse);
      this.open.set(id, settle);
    });
    return { id, answer };
  }

  answer(id: string, approved: boolean): void {
    const settle = this.open.get(id);
    if (!settle)
      throw new Refusal(
        404,
        'APPROVAL_NOT_FOUND',
        'This approval is not open: it was answered, or its turn has ended. Ask again.',
      );
    settle(approved ? 'approved' : 'declined');
  }
}
