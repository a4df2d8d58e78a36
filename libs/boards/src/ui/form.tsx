import type { ComponentProps, KeyboardEvent, ReactNode } from 'react';

interface Props extends Omit<ComponentProps<'form'>, 'onSubmit' | 'onClick'> {
  onSubmit: (form: HTMLFormElement) => void;
}

/**
 * A sandboxed frame fires no `submit` event, so this goes by the click on the submit button. The browser makes
 * that click for Enter in a field too.
 */
export function Form({ onSubmit, ...props }: Props): ReactNode {
  return (
    <form
      {...props}
      onClick={(event) => {
        const form = event.currentTarget;
        const button = (event.target as Element).closest('button');
        if (button?.type !== 'submit' || button.form !== form || event.defaultPrevented) return;
        event.preventDefault();
        if (form.reportValidity()) onSubmit(form);
      }}
    />
  );
}

/** Enter sends, and Shift+Enter begins a new line. */
export function submitOnEnter(event: KeyboardEvent<HTMLTextAreaElement>): void {
  if (event.key !== 'Enter' || event.shiftKey || event.nativeEvent.isComposing) return;
  event.preventDefault();
  event.currentTarget.form?.querySelector<HTMLElement>('button:not([type=button])')?.click();
}
