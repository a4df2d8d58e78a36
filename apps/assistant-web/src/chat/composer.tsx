import { Button, Form, submitOnEnter } from '@quarterdeck/boards';
import { type ReactNode, type RefObject, useState } from 'react';
import type { Conversation } from './use-chat.js';

interface Props {
  chat: Conversation;
  input: RefObject<HTMLTextAreaElement | null>;
  /** The name of the stronger model. */
  escalation: string | null;
  isDisabled: boolean;
  canStop: boolean;
  onSend: (escalate: boolean) => void;
}

export function Composer({ chat, input, escalation, isDisabled, canStop, onSend }: Props): ReactNode {
  const [escalate, setEscalate] = useState(false);
  const { draft, thread, threadId, sending } = chat;
  const isReady = sending === undefined && (threadId === undefined || (thread && !thread.turn));
  const canSend = isReady && !isDisabled && draft.trim() !== '';
  const submit = (): void => {
    if (!canSend) return;
    onSend(escalate);
    setEscalate(false);
  };
  return (
    <Form className="composer" onSubmit={submit}>
      <textarea
        ref={input}
        aria-label="Message"
        placeholder={canStop ? 'Next message' : 'Ask, or say what to do'}
        rows={1}
        disabled={isDisabled}
        value={draft}
        onChange={({ target }) => chat.setDraft(target.value)}
        onKeyDown={submitOnEnter}
      />
      {/* Send keeps its place, so that a second click on it never lands on Stop. */}
      {canStop && <Button onClick={chat.stop}>Stop</Button>}
      <Button type="submit" className="primary" isBusy={!canSend}>
        Send
      </Button>
      {escalation && (
        <label>
          <input type="checkbox" checked={escalate} onChange={({ target }) => setEscalate(target.checked)} />{' '}
          Use {escalation} for this message
        </label>
      )}
    </Form>
  );
}
