import type { CreateElicitationResponse } from '@agentclientprotocol/sdk/unstable';
import { MAX_SUMMARY_LENGTH } from '@quarterdeck/coordinator-protocol';
import type { TurnContext } from '../../executor.js';
import { digestOf } from '../permissions/request.js';
import type { Elicitation } from '../wire/shapes.js';
import { type FormContent, type Question, questionsOf } from './form.js';

/** @limit How often an agent's question is asked while the answer does not fit its form. */
const MOST_TRIES = 3;
const MOST_WARNINGS = 5;

/** Passes an agent's questions on to a person, one at a time. */
export class QuestionHandler {
  /** For each question that got no answer. */
  readonly warnings = new Set<string>();

  private readonly postponed: Promise<string>[] = [];

  constructor(private readonly turn: Pick<TurnContext, 'ask' | 'redactor'>) {}

  /** Asks a person while the agent works on. `takeAnswers` gives what they said. */
  askMeanwhile(form: Elicitation, signal: AbortSignal): Promise<unknown> {
    const tellings = questionsOf(form).map(async (question) => {
      const values = await this.ask(question, signal);
      if (typeof values === 'object')
        return `You asked: ${question.title}\nThe answer: ${Object.values(values).join('')}`;
      this.warn(question, values);
      return `You asked: ${question.title}\nThere is no answer, so decide for yourself.`;
    });
    this.postponed.push(...tellings);
    return Promise.all(tellings);
  }

  /** A message with the answers to the questions that the agent did not wait for, once they are there. */
  async takeAnswers(): Promise<string | undefined> {
    return (await Promise.all(this.postponed.splice(0))).join('\n\n') || undefined;
  }

  async answer(form: Elicitation, signal: AbortSignal): Promise<CreateElicitationResponse> {
    const content: FormContent = {};
    for (const question of questionsOf(form)) {
      const values = form.mode === 'url' ? 'it needs a browser' : await this.ask(question, signal);
      if (typeof values === 'object') Object.assign(content, values);
      else {
        this.warn(question, values);
        return { action: signal.aborted ? 'cancel' : 'decline' };
      }
    }
    return { action: 'accept', content };
  }

  private warn({ text }: Question, cause: string | undefined): void {
    const shown = this.turn.redactor.mask(text.replaceAll('\n', ' '), { maxLength: 500 });
    if (cause && this.warnings.size < MOST_WARNINGS)
      this.warnings.add(`A question got no answer, as ${cause}: ${shown}`);
  }

  /** The form's values, or why there are none, or undefined if the person declined. */
  private async ask(question: Question, signal: AbortSignal): Promise<FormContent | string | undefined> {
    const { ask, redactor } = this.turn;
    if (!ask) return 'the session was started without `ask`';
    for (let tries = 0; tries < MOST_TRIES; tries++) {
      const text = tries === 0 ? question.text : `The agent cannot take that answer.\n${question.text}`;
      const summary = redactor.mask(text, { maxLength: MAX_SUMMARY_LENGTH });
      const { status, answer } = await ask(
        { kind: 'question', summary, subject: digestOf([text, tries]) },
        signal,
      );
      if (status === 'denied') return undefined;
      if (status !== 'answered')
        return status === 'expired' ? 'nobody answered in time' : 'the turn did not wait for it';
      const values = question.fill(answer ?? '');
      if (values) return values;
    }
    return 'no answer fitted it';
  }
}
