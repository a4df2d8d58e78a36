import { useMemo, useSyncExternalStore } from 'react';
import { platform } from '../platform.js';

export const DRAFT_PREFIX = 'quarterdeck.draft.';
const WRITTEN = 'quarterdeck:draft-written';

function subscribe(listener: () => void): () => void {
  const events = ['storage', WRITTEN];
  events.forEach((name) => addEventListener(name, listener));
  return () => events.forEach((name) => removeEventListener(name, listener));
}

const parse = <Value>(json: string | null, blank: Value): Value =>
  json === null ? blank : (JSON.parse(json) as Value);

export const readDraft = <Value>(name: string, blank: Value): Value =>
  parse(platform().storage.getItem(DRAFT_PREFIX + name), blank);

/** Changes what is stored now, which another tab may have written. */
export function updateDraft<Value>(name: string, blank: Value, change: (value: Value) => Value): void {
  const json = JSON.stringify(change(readDraft(name, blank)));
  if (json === JSON.stringify(blank)) platform().storage.removeItem(DRAFT_PREFIX + name);
  else platform().storage.setItem(DRAFT_PREFIX + name, json);
  dispatchEvent(new Event(WRITTEN));
}

/** Unsent work, which on the page survives a reload and is the same in all tabs. `blank` must be stable. */
export function useDraft<Value>(name: string, blank: Value): Value {
  const json = useSyncExternalStore(subscribe, () => platform().storage.getItem(DRAFT_PREFIX + name));
  return useMemo(() => parse(json, blank), [json, blank]);
}

export const useTextDraft = (name: string): [string, (text: string) => void] => [
  useDraft(name, ''),
  (text) => updateDraft<string>(name, '', () => text),
];
