import { actingAs, ON_BEHALF_META, type Principal } from '@quarterdeck/auth';
import { isRecord, type Redactor } from '@quarterdeck/base';
import { withProtocolErrors } from './errors.js';

interface RequestContext {
  mcpReq: { _meta?: unknown; signal: AbortSignal };
}

/** Answers a request with the rights that apply to it. `uri` goes into the error, if there is one. */
export type AsCaller = <T>(
  request: RequestContext,
  work: (caller: { principal: Principal; signal: AbortSignal }) => Promise<T> | T,
  data?: { uri: string },
) => Promise<T>;

/** The connection's principal, or the user that a service names in the request's `_meta`. */
export const principalOf = (connected: Principal, meta: unknown): Principal =>
  actingAs(connected, isRecord(meta) ? meta[ON_BEHALF_META] : undefined);

export function asCallerOn(connected: Principal, redactor: Redactor): AsCaller {
  return ({ mcpReq: { _meta, signal } }, work, data) =>
    withProtocolErrors(redactor, () => work({ principal: principalOf(connected, _meta), signal }), data);
}
