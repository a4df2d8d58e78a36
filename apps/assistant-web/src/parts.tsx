import type { ReactNode } from 'react';

const TONES: [RegExp, string][] = [
  [/^(running|idle|finished|completed|approved|open|merged)$/i, 'good'],
  [/^(starting|stopping|pending|busy|deleting|working|flapping|changes requested)$/i, 'busy'],
  [/^(fatal|backoff|failed|disconnected|unknown|overdue|high)$/i, 'bad'],
];

export function Badge({ word }: { word: string }): ReactNode {
  return (
    <span className={`badge ${TONES.find(([pattern]) => pattern.test(word))?.[1] ?? ''}`}>
      {word.toLowerCase()}
    </span>
  );
}

export function Problem({ text, retry }: { text: string | undefined; retry?: () => void }): ReactNode {
  return (
    text && (
      <p className="problem" role="alert">
        <span>{text}</span>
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
