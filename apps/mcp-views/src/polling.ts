// A conversation may hold dozens of views for days, so a view polls only while someone is likely to look at it.
import { focusManager } from '@tanstack/react-query';

/** @limit A view's refreshing by itself, after it was shown or last used. A click or a key resumes it. */
const ACTIVE_MS = 120_000;

let isActive = false;
let isOnScreen = true;
let timer: number | undefined;

const apply = (): void => focusManager.setFocused(isActive && isOnScreen && !document.hidden);

export function pausePolling(): void {
  isActive = false;
  apply();
}

function resume(): void {
  isActive = true;
  clearTimeout(timer);
  timer = setTimeout(pausePolling, ACTIVE_MS);
  apply();
}

export function pollWhileInUse(): void {
  new IntersectionObserver((entries) => {
    isOnScreen = entries.at(-1)!.isIntersecting;
    apply();
  }).observe(document.body);
  document.addEventListener('visibilitychange', apply);
  for (const name of ['click', 'keydown']) addEventListener(name, resume);
  resume();
}
