import { type ErrorCode, isSecretName, MASK, type Redactor, type ServiceContext } from '@quarterdeck/base';
import type { Annotations } from '../tools/define-tool.js';

/** A finished call, as the log and the metrics see it. */
export interface CallRecord {
  request_id: string;
  caller: string;
  /** The service that called on the caller's behalf. */
  via: string | undefined;
  tool: string;
  status: 'ok' | 'warning' | 'error';
  code: ErrorCode | undefined;
  cancelled: true | undefined;
  duration_ms: number;
}

const MAX_TEXT_LENGTH = 200;
const ID_NAME = /(^|_)ids?$/;
const MAX_DEPTH = 8;
/** More than any tool takes. A huge call that was refused must not make a huge line. */
const MAX_VALUES = 5000;

/** Writes an audit line for a call of a changing tool, and a debug line for any other. */
export function audit(
  { logger, redactor }: ServiceContext,
  record: CallRecord,
  { tool, given, isPrivate }: { tool: { annotations: Annotations }; given: unknown; isPrivate: boolean },
): void {
  const facts = { ...record, duration_ms: Math.round(record.duration_ms) };
  if (tool.annotations.readOnlyHint) logger.debug('call', facts);
  else logger.notice('audit', { ...facts, arguments: auditedArguments(given, redactor, isPrivate) });
}

/**
 * A call's arguments as its audit line shows them. They may be anything, as refused calls are audited too.
 * Of a private call it shows no text but ids, since a log has readers who may not see that owner's data.
 */
export function auditedArguments(given: unknown, redactor: Redactor, isPrivate = false): unknown {
  const abridge = (text: string): string =>
    redactor.mask(text, { byShape: true, maxLength: MAX_TEXT_LENGTH });
  let room = MAX_VALUES;
  const within = <T>(members: T[]): T[] => {
    const kept = members.slice(0, room);
    room -= kept.length;
    return kept;
  };
  const copy = (value: unknown, depth: number, name = ''): unknown => {
    if (typeof value === 'string') return isPrivate && !ID_NAME.test(name) ? '…' : abridge(value);
    if (typeof value !== 'object' || value === null) return value;
    if (depth === MAX_DEPTH) return '…';
    if (Array.isArray(value)) return within(value).map((item) => copy(item, depth + 1, name));
    return Object.fromEntries(
      within(Object.entries(value)).map(([key, item]) => [
        abridge(key),
        isSecretName(key) ? MASK : copy(item, depth + 1, key),
      ]),
    );
  };
  return copy(given, 0);
}
