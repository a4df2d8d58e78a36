import type { ReactNode } from 'react';
import { useToolNames } from './data/status.js';
import { splitAtCode, withoutToolAdvice } from './model/hints.js';

export type Tone = 'good' | 'busy' | 'bad' | 'accent' | 'plain';

const TONES: [RegExp, Tone][] = [
  [/^(running|idle|finished|completed|approved|open|merged)$/i, 'good'],
  [/^(starting|stopping|pending|busy|deleting|working|changes requested)$/i, 'busy'],
  [/^(fatal|backoff|flapping|unresponsive|failed|disconnected|unknown|overdue|high)$/i, 'bad'],
];

/** Without a `tone`, a well-known word has its own colour. `isPlain` leaves that out, where it would mislead. */
export function Badge({ word, tone, isPlain }: { word: string; tone?: Tone; isPlain?: boolean }): ReactNode {
  const shown = isPlain ? undefined : (tone ?? TONES.find(([pattern]) => pattern.test(word))?.[1]);
  return <span className={`badge ${shown ?? ''}`}>{word.toLowerCase().replaceAll('_', ' ')}</span>;
}

/** A server's words, with commands and the names of tools set as code. */
export function Hint({ text = '' }: { text: string | undefined }): ReactNode {
  return splitAtCode(text, useToolNames()).map((part, index) =>
    index % 2 ? <code key={index}>{part}</code> : part,
  );
}

/** A server's advice to a model, for a view that has buttons in place of the tools that it names. */
export function Advice({ text }: { text: string }): ReactNode {
  return <Hint text={withoutToolAdvice(text, useToolNames())} />;
}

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
