import { clip, countOf, type Redactor, withControlsVisible } from '@quarterdeck/base';
import { type AgentRequest, RequestKind } from '@quarterdeck/coordinator-protocol';
import { itemsThatFit, jsonBytes } from '@quarterdeck/mcp-core';
import type { View } from '@quarterdeck/terminal';
import * as z from 'zod';

export const OpenRequest = z.object({
  request_id: z.string(),
  kind: RequestKind,
  summary: z.string(),
  summary_is_cut: z.boolean().optional(),
  session_id: z.string(),
  expires_at: z.string(),
});
export type OpenRequest = z.output<typeof OpenRequest>;

const SHORT_SUMMARY_LENGTH = 200;
const MAX_NAMED_IN_MESSAGE = 5;

/** All that an answer agrees to, safe to show. */
export const summaryOf = ({ summary }: Pick<AgentRequest, 'summary'>, redactor: Redactor): string =>
  redactor.mask(withControlsVisible(summary));

/** The requests of several sessions. One shows under its session and under each ancestor, and counts once. */
export function distinct<Request extends { request_id: string }>(
  sessions: readonly { requests?: Request[] }[],
): Request[] {
  const all = sessions.flatMap(({ requests = [] }) => requests);
  return [...new Map(all.map((request) => [request.request_id, request])).values()];
}

/** Requests for a reply, oldest first. Summaries are whole as far as the room goes, and marked where they are not. */
export function shownRequests(requests: AgentRequest[], redactor: Redactor, maxBytes: number): OpenRequest[] {
  const whole = requests.map((request) =>
    OpenRequest.parse({ ...request, summary: summaryOf(request, redactor) }),
  );
  const short = whole.map((request) =>
    request.summary.length > SHORT_SUMMARY_LENGTH
      ? { ...request, summary: clip(request.summary, SHORT_SUMMARY_LENGTH), summary_is_cut: true }
      : request,
  );
  const listed = itemsThatFit(short, maxBytes);
  let spare = maxBytes - jsonBytes(listed);
  return listed.map((request, index) => {
    const extra = jsonBytes(whole[index]) - jsonBytes(request);
    if (extra > spare) return request;
    spare -= extra;
    return whole[index]!;
  });
}

/** Append to a message: it names the requests and the call that settles them, and is empty without any. */
export function requestNote(requests: OpenRequest[], total = requests.length): string {
  if (total === 0) return '';
  const named = requests
    .slice(0, MAX_NAMED_IN_MESSAGE)
    .map(({ request_id, kind, summary }) => `${request_id} (${kind}) ${clip(JSON.stringify(summary), 250)}`);
  const rest = total > named.length ? `, and ${total - named.length} more` : '';
  const cut = requests.some((request) => request.summary_is_cut)
    ? ' Read a summary that is cut with dry_run first.'
    : '';
  return (
    ` ${countOf(total, 'request waits', 'requests wait')} for an answer: ${named.join('; ')}${rest}.` +
    ` Call answer_agent_request: a permission takes allow, and a question takes answer.${cut}`
  );
}

/** The bar marks each line as the agent's. */
export const requestText = ({ request_id, kind, session_id, summary }: OpenRequest): string =>
  `${request_id}: ${kind} for ${session_id}\n${summary.replace(/^/gm, '  │ ')}`;

export const requestsView = (requests: OpenRequest[] = []): View =>
  requests.map((request) => ({ verbatim: requestText(request) }));
