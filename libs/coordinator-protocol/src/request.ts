import * as z from 'zod';
import { orNull } from './json.js';

export const RequestKind = z.enum(['permission', 'question']);
export type RequestKind = z.output<typeof RequestKind>;

/** `expired` counts as a denial. A request is `cancelled` when its run ends first. */
export const RequestStatus = z.enum(['open', 'allowed', 'denied', 'answered', 'expired', 'cancelled']);
export type RequestStatus = z.output<typeof RequestStatus>;

/** @limit The characters of an agent's request, and of its answer. A longer one is refused. */
export const MAX_SUMMARY_LENGTH = 20_000;

/** Something that an agent waits for: a permission that its policy does not settle, or the answer to a question. */
export const AgentRequest = z.object({
  request_id: z.string(),
  session_id: z.string(),
  run_id: z.string(),
  kind: RequestKind,
  /** All that an answer agrees to, such as the whole command, or the question with its choices. */
  summary: z.string(),
  status: RequestStatus,
  created_at: z.string(),
  expires_at: z.string(),
  /** A question's answer, or what the agent is told with a denial. */
  answer: orNull(z.string()),
  /** The session of the agent that answered. Null for a person or their assistant. */
  answered_by: orNull(z.string()),
  /** The name of whoever answered, person or agent, as in audit lines. */
  answered_by_caller: z.string().nullish(),
});
export type AgentRequest = z.output<typeof AgentRequest>;

/** The body of `POST /runner/runs/{id}/requests`. */
export const NewRequest = z.object({
  /** Chosen by the runner, so that sending a request twice stores it once. */
  request_id: z.string().regex(/^req_[0-9a-f]{12}$/),
  kind: RequestKind,
  summary: z.string().min(1).max(MAX_SUMMARY_LENGTH),
  /** A digest of what is asked. A remembered decision settles the session's later requests with the same one. */
  subject: z.string().min(1).max(200),
  /** The ancestors whose own policy allows it. No other agent may. */
  grantable_by: z.array(z.string()).max(100).default([]),
});
export type NewRequest = z.input<typeof NewRequest>;

/** The body of `POST /requests/{id}/answer`. A permission takes `allow`; a question takes `answer`, or `allow: false`. */
export const RequestAnswer = z.object({
  allow: z.boolean().nullish(),
  answer: z.string().max(MAX_SUMMARY_LENGTH).nullish(),
  remember: z.boolean().nullish(),
});
export type RequestAnswer = z.input<typeof RequestAnswer>;
