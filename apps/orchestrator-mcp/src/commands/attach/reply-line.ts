import type { RequestAnswer, RequestKind } from '@quarterdeck/coordinator-protocol';

export const CHOICES: Record<RequestKind, string> = {
  permission: 'y, n [note], always or never [note]',
  question: 'your answer, or deny',
};

/** What a person's line means. Undefined if that is not plain, so that a slip never allows anything. */
export function parseReply(line: string, kind: RequestKind): RequestAnswer | undefined {
  const text = line.trim();
  if (text === '') return undefined;
  // "no" may well be what a question asks for.
  if (kind === 'question') return /^deny$/i.test(text) ? { allow: false } : { answer: text };
  if (/^(y|yes|allow)$/i.test(text)) return { allow: true };
  if (/^always$/i.test(text)) return { allow: true, remember: true };
  const [, word, note] = /^(n|no|deny|never)(?:[\s:,]+([^]*))?$/i.exec(text) ?? [];
  if (!word) return undefined;
  return { allow: false, ...(note && { answer: note }), ...(/^never$/i.test(word) && { remember: true }) };
}
