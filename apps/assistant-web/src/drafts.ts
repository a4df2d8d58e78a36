import { DRAFT_PREFIX } from '@quarterdeck/boards';

/** Another person who signs in on this browser gets none of the drafts of the one before. */
export function claimDrafts(owner: string): void {
  if (localStorage.getItem(`${DRAFT_PREFIX}owner`) !== owner) forgetDrafts();
  localStorage.setItem(`${DRAFT_PREFIX}owner`, owner);
}

export function forgetDrafts(): void {
  for (const key of Object.keys(localStorage)) if (key.startsWith(DRAFT_PREFIX)) localStorage.removeItem(key);
}
