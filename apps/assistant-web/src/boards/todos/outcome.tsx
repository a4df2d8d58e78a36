import { type ReactNode, useEffect } from 'react';
import { Hint } from '../../components.js';
import type { Outcome } from './use-changes.js';

/** A text field has an undo of its own. */
const TEXT_FIELDS = 'textarea, input:not([type=checkbox])';

export function OutcomeBar({ outcome, onDismiss }: { outcome?: Outcome; onDismiss: () => void }): ReactNode {
  const undo = outcome?.undo;
  useEffect(() => {
    const onKey = ({ key, ctrlKey, metaKey, shiftKey, target }: KeyboardEvent): void => {
      const isTyping = target instanceof Element && target.matches(TEXT_FIELDS);
      if (key === 'z' && (ctrlKey || metaKey) && !shiftKey && !isTyping) undo?.();
    };
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, [undo]);
  // The status is there while empty too, or a screen reader would miss its first sentence.
  return (
    <div className={`outcome line ${outcome?.status ?? 'none'}`}>
      <p className="grow" role="status">
        {outcome?.status === 'warning' && <strong>Warning: </strong>}
        {outcome?.text} <Hint text={outcome?.hint} />
      </p>
      {undo && (
        <button aria-keyshortcuts="Control+Z Meta+Z" onClick={undo}>
          Undo
        </button>
      )}
      {outcome && (
        <button className="quiet" aria-label="Dismiss" onClick={onDismiss}>
          ×
        </button>
      )}
    </div>
  );
}
