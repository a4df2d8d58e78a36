import { type Envelope, ResultRow } from '../tools/outcome.js';

/** The rows of an action on several targets, with the tool's own fields; none for any other reply. */
export function rowsOf({ data }: Envelope): (ResultRow & Record<string, unknown>)[] {
  return ResultRow.loose().array().safeParse(data?.results).data ?? [];
}

/** A reply that was too large has fewer rows than targets. */
function countOfTargets(envelope: Envelope): number {
  const { length } = rowsOf(envelope);
  return length === 0 ? 1 : Number(envelope.data?.total_count ?? length);
}

/** One reply for the calls of a command line, keyed by target. It is as bad as the worst of them. */
export function combine(replies: ReadonlyMap<string, Envelope>): Envelope {
  const all = [...replies.values()];
  const results = [...replies].flatMap(([name, envelope]): object[] =>
    rowsOf(envelope).length > 0 ? rowsOf(envelope) : [{ name, ...envelope }],
  );
  const message = all.map((envelope) => envelope.message).join(' ');
  const errors = all.flatMap(({ error }) => error ?? []);
  // `invalid_input` says that the command line is at fault, so any other cause comes first.
  const cause = errors.find(({ code }) => code !== 'invalid_input') ?? errors[0];
  return {
    success: !cause,
    status: cause ? 'error' : all.some(({ status }) => status === 'warning') ? 'warning' : 'ok',
    message,
    data: { results, total_count: all.reduce((sum, envelope) => sum + countOfTargets(envelope), 0) },
    ...(cause && { error: { ...cause, message, retryable: errors.every(({ retryable }) => retryable) } }),
  };
}
