import { clip, type Redactor } from '@quarterdeck/base';
import type { Session } from '@quarterdeck/coordinator-protocol';
import { itemsThatFit, PAGE_BYTES } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { OpenRequest, requestNote, shownRequests } from './requests.js';
import { awaitedBy, type TurnState } from './turn-state.js';

export const Labels = z.object({ title: z.string().optional(), reference: z.string().optional() });

/** What every reply about a session gives, whether or not its turn is over. */
export const SessionFacts = Labels.extend({
  requests: z.array(OpenRequest).optional(),
  warnings: z.array(z.string()).optional(),
  awaited_session_ids: z.array(z.string()).optional(),
});

type Labelled = Pick<Session, 'session_id' | 'title' | 'reference'>;

export const labelsOf = ({ title, reference }: Labelled): z.output<typeof Labels> => ({
  title: title ?? undefined,
  reference: reference ?? undefined,
});

/** @example 'ses_4f1c09aa71be "Fix the login" "todo:5"' */
export function nameOf({ session_id, title, reference }: Labelled, redactor: Redactor): string {
  const quoted = [title, reference].map(
    (text) => text && JSON.stringify(redactor.mask(text, { maxLength: 200 })),
  );
  return [session_id, ...quoted].filter(Boolean).join(' ');
}

/** `note` is for the message. It is empty unless there are warnings or requests, which make a reply a warning. */
export function sessionFactsOf(
  turn: TurnState,
  redactor: Redactor,
  maxBytes = PAGE_BYTES,
): { fields: z.output<typeof SessionFacts>; note: string } {
  const { session, run } = turn;
  const requests = session.requests && shownRequests(session.requests, redactor, maxBytes);
  // A warning may quote a program's output.
  const all = (run?.warnings ?? []).map((text) => redactor.mask(text, { byShape: true, maxLength: 1000 }));
  const warnings = itemsThatFit(all, Math.max(1000, maxBytes / 6));
  const awaited = awaitedBy(turn);
  return {
    fields: {
      ...labelsOf(session),
      requests,
      warnings: warnings.length > 0 ? warnings : undefined,
      awaited_session_ids: awaited.length > 0 ? awaited : undefined,
    },
    note:
      clip(all.map((text) => ` ${text}`).join(''), 1000) +
      requestNote(requests ?? [], session.requests?.length),
  };
}
