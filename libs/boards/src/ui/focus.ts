const isUsable = (element: Element): boolean =>
  element.isConnected && !element.matches(':disabled, [inert], [inert] *') && element.checkVisibility();

/** Where the focus goes if `element` loses it: its row, the rows beside that, then whatever holds it. */
function fallbacksOf(element: Element): Element[] {
  const row = element.closest('[data-row]');
  const holders: Element[] = [];
  for (let each = element.parentElement; each; each = each.parentElement)
    if (each.hasAttribute('tabindex')) holders.push(each);
  const inRow = holders.filter((holder) => row?.contains(holder));
  return [...inRow, row?.nextElementSibling, row?.previousElementSibling, ...holders].filter(
    (each) => each != null,
  );
}

/** Keeps the focus from dropping to the body when its element is removed or disabled. Returns how to stop. */
export function keepFocus(): () => void {
  let last: { element: Element; fallbacks: Element[] } | undefined;
  const controller = new AbortController();
  const { signal } = controller;
  const remember = ({ target }: Event): void => {
    const element = target as Element;
    // After a toast or a dialog, work goes on where it was before.
    const earlier = last && element.closest('.toasts, dialog') ? [last.element, ...last.fallbacks] : [];
    last = { element, fallbacks: [...earlier, ...fallbacksOf(element)] };
  };
  addEventListener('focusin', remember, { signal });
  const observer = new MutationObserver(() => {
    const active = document.activeElement;
    if (!last || (active !== document.body && active !== last.element) || isUsable(last.element)) return;
    const next = [...last.fallbacks, ...document.querySelectorAll('.view-body, .sign-in input')].find(
      isUsable,
    );
    if (next instanceof HTMLElement) next.focus({ preventScroll: true });
  });
  observer.observe(document.body, {
    childList: true,
    subtree: true,
    attributeFilter: ['disabled', 'inert', 'hidden'],
  });
  return () => {
    controller.abort();
    observer.disconnect();
  };
}
