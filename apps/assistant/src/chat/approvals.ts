import { randomUUID } from 'node:crypto';
import { AppError, withinTime } from '@quarterdeck/base';

export type Decision = 'approved' | 'declined' | 'unanswered';

/** The approvals that wait for a person. Each takes one answer, and ends with its turn. */
export class Approvals {
  private readonly open = new Map<string, (decision: Decision) => void>();

  constructor(private readonly timeoutMs: number) {}

  ask(signal: AbortSignal): { id: string; decision: Promise<Decision> } {
    const id = randomUUID();
    const answered = (): Promise<Decision> => new Promise((resolve) => this.open.set(id, resolve));
    const decision = withinTime({ ms: this.timeoutMs, signal }, answered)
      .catch(() => undefined)
      .then((given) => {
        this.open.delete(id);
        return given ?? 'unanswered';
      });
    return { id, decision };
  }

  answer(id: string, approved: boolean): void {
    const decide = this.open.get(id);
    if (!decide)
      throw new AppError('not_found', 'This approval is not open: it was answered, or its turn has ended.', {
        hint: 'Ask again.',
        reason: 'approval_not_found',
      });
    this.open.delete(id);
    decide(approved ? 'approved' : 'declined');
  }
}
