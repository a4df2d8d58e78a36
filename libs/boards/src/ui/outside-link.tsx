import type { ReactNode } from 'react';

export function OutsideLink({
  href,
  children,
}: {
  href: string | undefined;
  children?: ReactNode;
}): ReactNode {
  return href ? (
    <a href={href} target="_blank" rel="noreferrer">
      {children}
    </a>
  ) : (
    <span>{children}</span>
  );
}
