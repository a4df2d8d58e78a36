import type { ReactNode } from 'react';
import { useToolNames } from '../data/access.js';
import { splitAtCode, withoutToolAdvice } from '../model/hints.js';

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
