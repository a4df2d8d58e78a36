import { mapStrings, maskUrlPasswords, type Redactor } from '@quarterdeck/base';

/** Fields that hold what a program printed, or Coder's account of a failure. */
const PROGRAM_OUTPUT = new Set(['error', 'cause', 'detail', 'output', 'warnings']);
/** Links, and short texts about the work. They may quote an address, but `token: …` in them is just prose. */
const LABELS = new Set([
  'url',
  'uri',
  'pull_request_url',
  'description',
  'Description',
  'title',
  'last_turn_summary',
  'summary',
  'message',
]);

/**
 * Masks a parsed answer's fields that are only ever shown, so that callers may shorten them. Prompts,
 * agents' answers, diffs, names and parameter values stay as they are.
 */
export function maskShownFields<T>(answer: T, redactor: Redactor): T {
  return mapStrings(answer, (text, field) => {
    if (PROGRAM_OUTPUT.has(field)) return redactor.mask(text, { byShape: true });
    return LABELS.has(field) ? maskUrlPasswords(redactor.mask(text)) : text;
  });
}
