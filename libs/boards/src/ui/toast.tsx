import { type ReactNode, useEffect, useState } from 'react';
import { toError } from '../model/reply.js';
import { Hint } from './hint.js';
import { Icon } from './icon.js';
import { createStore, useStore } from './store.js';

const SHOWN_MS = 10_000;

interface Toast {
  text: string;
  hint?: string;
  /** A warning or an error stays until it is closed or replaced. */
  tone?: 'ok' | 'warning' | 'error';
  undo?: () => unknown;
  link?: { label: string; href: string };
}

const current = createStore<Toast | undefined>(undefined);

/** Says what an action did. It floats, so no row moves, and it replaces the one before. */
export const toast = (shown: Toast): void => current.set(shown);

export function toastProblem(error: unknown): void {
  const { message, hint } = toError(error);
  toast({ text: message, hint, tone: 'error' });
}

const closeToast = (): void => current.set(undefined);

export function undoLast(): void {
  const undo = current.get()?.undo;
  if (!undo) return;
  closeToast();
  undo();
}

export function Toasts(): ReactNode {
  const shown = useStore(current);
  const [held, setHeld] = useState<Toast>();
  useEffect(() => {
    if (!shown || held === shown || (shown.tone ?? 'ok') !== 'ok') return undefined;
    const timer = setTimeout(closeToast, SHOWN_MS);
    return () => clearTimeout(timer);
  }, [shown, held]);
  // The next person to sign in must not see it.
  useEffect(() => closeToast, []);
  return (
    <div className="toasts" role="status" aria-label="Outcome">
      {shown && (
        <div
          className={`toast ${shown.tone ?? 'ok'}`}
          onPointerMove={() => setHeld(shown)}
          onPointerLeave={() => setHeld(undefined)}
          onFocus={() => setHeld(shown)}
          onBlur={() => setHeld(undefined)}
        >
          <p>
            {shown.text} <Hint text={shown.hint} />
          </p>
          {shown.link && (
            <a
              className="button"
              href={shown.link.href}
              target={shown.link.href.startsWith('#') ? undefined : '_blank'}
              rel="noreferrer"
              onClick={closeToast}
            >
              {shown.link.label}
            </a>
          )}
          {shown.undo && <button onClick={undoLast}>Undo</button>}
          <button className="quiet icon-only" aria-label="Close message" onClick={closeToast}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
