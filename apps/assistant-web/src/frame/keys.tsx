import { type ReactNode, useEffect } from 'react';
import { hrefOf } from '../model/route.js';
import { navigate } from '../route.js';
import { Dialog } from '../ui/dialog.js';
import { undoLast } from '../ui/toast.js';
import type { ViewEntry } from './views.js';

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

interface Handlers {
  views: ViewEntry[];
  showChat: () => void;
  showHelp: () => void;
}

let previousKey: string | undefined;

export function useKeys({ views, showChat, showHelp }: Handlers): void {
  useEffect(() => {
    const actions: Record<string, (() => void) | undefined> = {
      j: () => moveBy(1),
      k: () => moveBy(-1),
      u: () => inMain('[data-back]')[0]?.click(),
      z: undoLast,
      '/': () => inMain('[type=search]')[0]?.focus(),
      '?': showHelp,
    };
    const goTo = (key: string): (() => void) | undefined => {
      const view = views.find((each) => each.key === key);
      return key === 'c' ? showChat : view && (() => navigate(hrefOf(view.name)));
    };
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
      const action = followsG ? goTo(key) : opens ? open : actions[key];
      if (!action) return;
      event.preventDefault();
      action();
    }
    addEventListener('keydown', listen);
    return () => removeEventListener('keydown', listen);
  }, [views, showChat, showHelp]);
}

export function KeyHelp({ views, onClose }: { views: ViewEntry[]; onClose: () => void }): ReactNode {
  const keys = [
    ['j', 'Next row'],
    ['k', 'Previous row'],
    ['Enter', 'Open the row'],
    ['Tab', 'The row’s buttons'],
    ['u', 'Back to the list'],
    ['/', 'Search'],
    ['Esc', 'Leave a field'],
    ['z', 'Undo'],
    ...views.map(({ key, label }) => [`g ${key}`, label]),
    ['g c', 'Chat'],
  ];
  return (
    <Dialog title="Keys" onClose={onClose}>
      <dl className="keys dialog-body">
        {keys.map(([key, meaning]) => (
          <div key={key}>
            <dt>
              {key!.split(' ').map((each) => (
                <kbd key={each}>{each}</kbd>
              ))}
            </dt>
            <dd>{meaning}</dd>
          </div>
        ))}
      </dl>
      <div className="buttons">
        <button onClick={onClose}>Close</button>
      </div>
    </Dialog>
  );
}
