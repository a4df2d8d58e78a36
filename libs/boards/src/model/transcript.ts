/** A row of `get_agent_session_events`. */
export interface SessionEvent {
  offset: number;
  timestamp: string;
  type: string;
  role?: string;
  tool?: string;
  text?: string;
  /** Set if the text is cut. */
  next_text_offset?: number;
}

export type Step =
  | { kind: 'prompt' | 'answer' | 'note'; event: SessionEvent }
  /** `event` began the call, unless that lies before the part that is loaded. */
  | { kind: 'tool'; event: SessionEvent; end?: SessionEvent };

/** A transcript as a person reads it: a call with its result, and no answer twice. */
export function stepsOf(events: SessionEvent[]): Step[] {
  const steps: Step[] = [];
  let openCalls: Extract<Step, { kind: 'tool' }>[] = [];
  let hasAnswered = false;
  for (const event of events) {
    const { type, role, tool, text } = event;
    if (type === 'run_start') [openCalls, hasAnswered] = [[], false];
    if (type === 'pre_tool') {
      openCalls.push({ kind: 'tool', event });
      steps.push(openCalls.at(-1)!);
    } else if (type === 'post_tool') {
      const call = openCalls.find((each) => !each.end && each.event.tool === tool);
      if (call) call.end = event;
      else steps.push({ kind: 'tool', event, end: event });
    } else if (text && !(type === 'result' && hasAnswered)) {
      const isAnswer = role === 'assistant' || type === 'result';
      hasAnswered ||= isAnswer;
      steps.push({ kind: isAnswer ? 'answer' : role === 'user' ? 'prompt' : 'note', event });
    }
  }
  return steps;
}

/** A note without what only a program needs: a request's JSON and id, and an exit code that repeats the error. */
export function noteOf(type: string, text: string): string {
  if (type.startsWith('request_')) return text.replace(/^\{.*\}\n/, '').replace(/ req_\w+/, '');
  if (type !== 'run_completed') return text;
  return text.replace(/^(completed|failed|stopped)$/m, 'The turn $1.').replace(/\nExit code 1$/, '');
}

/** The command or path that a call's input names, for one line. */
export function gistOf(input = ''): string {
  const named = /"(?:command|file_path|path|paths|pattern|query|url)":\[?("(?:[^"\\]|\\.)*")/.exec(
    input,
  )?.[1];
  try {
    return named ? (JSON.parse(named) as string) : input;
  } catch {
    return input;
  }
}
