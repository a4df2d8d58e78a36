import type { ReactNode } from 'react';
import { Hint } from './hint.js';

interface ProblemProps {
  text?: string;
  hint?: string;
  retry?: () => void;
}

export function Problem({ text, hint, retry }: ProblemProps): ReactNode {
  return (
    (text || hint) && (
      <p className="problem" role="alert">
        <span>
          {text} <Hint text={hint} />
        </span>
        {retry && <button onClick={retry}>Try again</button>}
      </p>
    )
  );
}

export function Empty({ title, children }: { title: string; children?: ReactNode }): ReactNode {
  return (
    <div className="empty">
      <h3>{title}</h3>
      {children}
    </div>
  );
}

export function Loading(): ReactNode {
  return (
    <p className="loading" role="status">
      Loading…
    </p>
  );
}
