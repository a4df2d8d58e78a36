import type { ComponentProps, ReactNode } from 'react';

/** Unlike a disabled button, a busy one keeps the focus. A double click counts once. Its classes are `primary`, `danger`, `quiet` and `small`. */
export function Button({
  isBusy,
  onClick,
  ...props
}: ComponentProps<'button'> & { isBusy?: boolean }): ReactNode {
  return (
    <button
      type="button"
      {...props}
      aria-disabled={isBusy === true || undefined}
      onClick={(event) => (isBusy || event.detail > 1 ? event.preventDefault() : onClick?.(event))}
    />
  );
}
