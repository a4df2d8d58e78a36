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
const MAX_DEPTH = 8;
/** More than any tool takes. A huge call that was refused must not make a huge line. */
const MAX_VALUES = 5000;

/** Writes an audit line for a call of a changing tool, and a debug line for any other. */
export function audit(
  { logger, redactor }: ServiceContext,
  record: CallRecord,
  { tool, given }: { tool: { annotations: Annotations }; given: unknown },
): void {
  const facts = { ...record, duration_ms: Math.round(record.duration_ms) };
  if (tool.annotations.readOnlyHint) logger.debug('call', facts);
  else logger.notice('audit', { ...facts, arguments: auditedArguments(given, redactor) });
}

/** A call's arguments as its audit line shows them. They may be anything, as refused calls are audited too. */
export function auditedArguments(given: unknown, redactor: Redactor): unknown {
  const abridge = (text: string): string =>
    redactor.mask(text, { byShape: true, maxLength: MAX_TEXT_LENGTH });
  let room = MAX_VALUES;
  const within = <T>(members: T[]): T[] => {
    const kept = members.slice(0, room);
    room -= kept.length;
    return kept;
  };
  const copy = (value: unknown, depth: number): unknown => {
    if (typeof value === 'string') return abridge(value);
    if (typeof value !== 'object' || value === null) return value;
    if (depth === MAX_DEPTH) return '…';
    if (Array.isArray(value)) return within(value).map((item) => copy(item, depth + 1));
    return Object.fromEntries(
      within(Object.entries(value)).map(([key, item]) => [
        abridge(key),
        isSecretName(key) ? MASK : copy(item, depth + 1),
      ]),
    );
  };
  return copy(given, 0);
}
