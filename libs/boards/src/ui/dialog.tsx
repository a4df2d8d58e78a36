import { type ReactNode, useEffect, useId, useLayoutEffect, useRef } from 'react';
import { createStore, useStore } from './store.js';

/** A modal that is open for as long as it is rendered. The browser gives the focus back afterwards. */
export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose: () => void;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const element = dialog.current!;
    element.showModal();
    return () => element.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      aria-labelledby={id}
      onClose={({ currentTarget }) => currentTarget.open || onClose()}
    >
      <h2 id={id}>{title}</h2>
      {children}
    </dialog>
  );
}

interface Question {
  title: string;
  body?: ReactNode;
  /** The label of the button that says yes. */
  action: string;
  isDangerous?: boolean;
}

const asked = createStore<(Question & { resolve: (isYes: boolean) => void }) | undefined>(undefined);

function answer(isYes: boolean): void {
  asked.get()?.resolve(isYes);
  asked.set(undefined);
}

/** Resolves to whether the person said yes. */
export function confirm(question: Question): Promise<boolean> {
  answer(false);
  return new Promise((resolve) => asked.set({ ...question, resolve }));
}

export function Confirmation(): ReactNode {
  const question = useStore(asked);
  useEffect(() => () => answer(false), []);
  return (
    question && (
      <Dialog title={question.title} onClose={() => answer(false)}>
        {question.body && <div className="dialog-body">{question.body}</div>}
        <div className="buttons">
          <button onClick={() => answer(false)}>Cancel</button>
          <button
            className={question.isDangerous ? 'primary danger' : 'primary'}
            // The second half of a double click on the button that asked is no answer.
            onClick={({ detail }) => detail > 1 || answer(true)}
          >
            {question.action}
          </button>
        </div>
      </Dialog>
    )
  );
}
