/** A ref that scrolls its element into view when it appears. */
export const reveal = (element: HTMLElement | null): void =>
  void element?.scrollIntoView({ block: 'nearest' });
