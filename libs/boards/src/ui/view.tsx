import { type ReactNode, useEffect, useState } from 'react';
import { Icon } from './icon.js';

interface ViewProps {
  /** The heading, and the name of the region. */
  title: string;
  /** The list that this view belongs to. */
  back?: { label: string; href: string };
  /** Beside the title: a count or badges. */
  note?: ReactNode;
  actions?: ReactNode;
  /** Filters or tabs, which stay in sight while the rest scrolls. */
  toolbar?: ReactNode;
  children: ReactNode;
}

export function View({ title, back, note, actions, toolbar, children }: ViewProps): ReactNode {
  return (
    <section className="view" aria-label={title}>
      <header>
        <div className="view-title">
          {back && (
            <a
              className="button quiet icon-only"
              href={back.href}
              aria-label={`Back to ${back.label}`}
              data-back
            >
              <Icon name="back" />
            </a>
          )}
          <h1 title={title}>{title}</h1>
          {note && <span className="view-note">{note}</span>}
        </div>
        {actions && <div className="buttons">{actions}</div>}
        {toolbar && <div className="toolbar">{toolbar}</div>}
      </header>
      <div className="view-body" tabIndex={-1}>
        {children}
      </div>
    </section>
  );
}

interface TabsProps {
  label: string;
  tabs: { label: string; href: string; isCurrent: boolean; count?: number }[];
}

export function Tabs({ label, tabs }: TabsProps): ReactNode {
  return (
    <nav className="tabs" aria-label={label}>
      {tabs.map((tab) => (
        <a key={tab.label} href={tab.href} aria-current={tab.isCurrent || undefined}>
          {tab.label} {tab.count !== undefined && <small>{tab.count}</small>}
        </a>
      ))}
    </nav>
  );
}

const TYPING_MS = 200;

/** The field that `/` goes to. `onChange` hears the text once typing pauses. */
export function Search({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (text: string) => void;
}): ReactNode {
  const [typed, setTyped] = useState<string>();
  useEffect(() => {
    if (typed === undefined) return undefined;
    const timer = setTimeout(() => {
      onChange(typed);
      setTyped(undefined);
    }, TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed, onChange]);
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={typed ?? value}
      onChange={({ target }) => setTyped(target.value)}
    />
  );
}

/** Labelled values in a wrapping line. One without a value is left out. */
export function Facts({ facts }: { facts: Record<string, ReactNode> }): ReactNode {
  return (
    <dl className="facts">
      {Object.entries(facts).map(
        ([name, value]) =>
          (Boolean(value) || value === 0) && (
            <div key={name}>
              <dt>{name}</dt>
              <dd>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
