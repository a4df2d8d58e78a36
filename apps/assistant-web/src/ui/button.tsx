import type { ComponentProps, ReactNode } from 'react';

/** Unlike a disabled button, a busy one keeps the focus. Its classes are `primary`, `danger`, `quiet` and `small`. */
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
      onClick={(event) => (isBusy ? event.preventDefault() : onClick?.(event))}
    />
  );
}
