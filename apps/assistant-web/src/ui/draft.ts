import { useMemo, useSyncExternalStore } from 'react';

const PREFIX = 'quarterdeck.draft.';
const WRITTEN = 'quarterdeck:draft-written';

function subscribe(listener: () => void): () => void {
  const events = ['storage', WRITTEN];
  events.forEach((name) => addEventListener(name, listener));
  return () => events.forEach((name) => removeEventListener(name, listener));
}

const parse = <Value>(json: string | null, blank: Value): Value =>
  json === null ? blank : (JSON.parse(json) as Value);

export const readDraft = <Value>(name: string, blank: Value): Value =>
  parse(localStorage.getItem(PREFIX + name), blank);

/** Changes what is stored now, which another tab may have written. */
export function updateDraft<Value>(name: string, blank: Value, change: (value: Value) => Value): void {
  const json = JSON.stringify(change(readDraft(name, blank)));
  if (json === JSON.stringify(blank)) localStorage.removeItem(PREFIX + name);
  else localStorage.setItem(PREFIX + name, json);
  dispatchEvent(new Event(WRITTEN));
}

/** Unsent work, which survives a reload and is the same in all tabs. `blank` must be stable. */
export function useDraft<Value>(name: string, blank: Value): Value {
  const json = useSyncExternalStore(subscribe, () => localStorage.getItem(PREFIX + name));
  return useMemo(() => parse(json, blank), [json, blank]);
}

export const useTextDraft = (name: string): [string, (text: string) => void] => [
  useDraft(name, ''),
  (text) => updateDraft<string>(name, '', () => text),
];

/** Another person who signs in on this browser gets none of the drafts of the one before. */
export function claimDrafts(owner: string): void {
  if (localStorage.getItem(`${PREFIX}owner`) !== owner) forgetDrafts();
  localStorage.setItem(`${PREFIX}owner`, owner);
}

export function forgetDrafts(): void {
  for (const key of Object.keys(localStorage)) if (key.startsWith(PREFIX)) localStorage.removeItem(key);
}
