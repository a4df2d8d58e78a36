import { Children, type ReactNode } from 'react';

/** A row's small print. Its parts are set apart by dots, and empty ones are left out. */
export function Meta({ children }: { children: ReactNode }): ReactNode {
  const parts = Children.toArray(children).filter(Boolean);
  return (
    <small className="meta">
      {parts.map((part, index) => (
        <span key={index}>{part}</span>
      ))}
    </small>
  );
}
