import { useEffect } from 'react';
import { undoLast } from './toast.js';

const inMain = (selector: string): HTMLElement[] =>
  [...document.querySelectorAll<HTMLElement>(`main ${selector}`)].filter((each) => each.checkVisibility());

function moveBy(step: 1 | -1): void {
  const rows = inMain('[data-row]:not([inert])');
  const index = rows.findLastIndex((row) => row.contains(document.activeElement));
  const next = rows[index < 0 ? 0 : index + step];
  next?.focus({ preventScroll: true });
  next?.scrollIntoView({ block: 'nearest' });
}

const isTyping = (target: Element): boolean =>
  target.matches('textarea, select, input:not([type=checkbox], [type=radio])');

type Shortcuts = Record<string, (() => void) | undefined>;

const BOARD_KEYS: Shortcuts = {
  j: () => moveBy(1),
  k: () => moveBy(-1),
  u: () => inMain('[data-back]')[0]?.click(),
  z: undoLast,
  '/': () => inMain('[type=search]')[0]?.focus(),
};

let previousKey: string | undefined;

/** The keys of the board in `main`, and `more`, where a name such as `g i` is two keys in a row. */
export function useKeys(more?: Shortcuts): void {
  useEffect(() => {
    const shortcuts = { ...BOARD_KEYS, ...more };
    function listen(event: KeyboardEvent): void {
      const { key } = event;
      const target = event.target as HTMLElement;
      const followsG = previousKey === 'g';
      previousKey = undefined;
      // A text field has an undo of its own.
      if (key === 'z' && (event.ctrlKey || event.metaKey) && !event.shiftKey && !isTyping(target)) undoLast();
      if (
        event.defaultPrevented ||
        event.ctrlKey ||
        event.metaKey ||
        event.altKey ||
        target.closest('dialog')
      )
        return;
      if (isTyping(target)) {
        if (key === 'Escape') target.parentElement?.closest<HTMLElement>('[tabindex]')?.focus();
        return;
      }
      previousKey = key;
      const opens = key === 'Enter' && target.matches('[data-row]');
      const open = (): void => target.querySelector<HTMLElement>('[data-open], .row-link')?.click();
      const action = opens ? open : shortcuts[followsG ? `g ${key}` : key];
      if (!action) return;
      event.preventDefault();
      action();
    }
    addEventListener('keydown', listen);
    return () => removeEventListener('keydown', listen);
  }, [more]);
}
