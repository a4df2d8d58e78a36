import type { ToolCall } from '@quarterdeck/assistant-wire';
import { memo, type ReactNode, useLayoutEffect, useRef } from 'react';
import Markdown, { type Components } from 'react-markdown';
import remarkGfm from 'remark-gfm';
import type { Entry } from '../model/entries.js';
import { webAddress } from '../model/format.js';
import { Badge, OutsideLink, Problem } from '../components.js';

/** An image would be fetched unasked, and its address can carry data away. So it becomes a link. */
const SAFE: Components = {
  a: ({ href, children }) => <OutsideLink href={webAddress(href)}>{children}</OutsideLink>,
  img: ({ src, alt }) => <OutsideLink href={webAddress(src)}>Image: {alt || 'untitled'}</OutsideLink>,
};

const Prose = memo(({ text }: { text: string }) => (
  <div className="prose">
    <Markdown remarkPlugins={[remarkGfm]} components={SAFE}>
      {text}
    </Markdown>
  </div>
));

/** A list of records, such as several new todos, gets a line for each. */
function textOf(value: unknown): string {
  if (typeof value === 'string') return value;
  const isRecords = Array.isArray(value) && value.some((item) => typeof item === 'object');
  return isRecords ? value.map((item) => JSON.stringify(item)).join('\n') : JSON.stringify(value);
}

function Arguments({ values }: { values: ToolCall['arguments'] }): ReactNode {
  return (
    <dl className="arguments">
      {Object.entries(values).map(([name, value]) => (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{textOf(value)}</dd>
        </div>
      ))}
    </dl>
  );
}

function ToolCard({ call, isHeld }: { call: ToolCall; isHeld: boolean }): ReactNode {
  return (
    <details className="card tool">
      <summary>
        <code>{call.tool_name}</code>
        <span className="result">{call.result}</span>
        <Badge word={call.status !== 'in_progress' ? call.status : isHeld ? 'waiting' : 'working'} />
      </summary>
      <p>{call.result}</p>
      <Arguments values={call.arguments} />
    </details>
  );
}

type OnAnswer = (approvalId: string, approved: boolean) => void;

function ApprovalCard({
  approval,
  state,
  onAnswer,
}: Extract<Entry, { type: 'approval' }> & { onAnswer: OnAnswer }): ReactNode {
  const card = useRef<HTMLElement>(null);
  const isOpen = state === 'open';
  // The card takes the focus, not its button, so that a key meant for the message approves nothing.
  // It does so before it is painted, or it would undo a Tab pressed in between.
  useLayoutEffect(() => {
    if (isOpen) card.current?.focus();
  }, [isOpen]);
  return (
    <section className={`card approval ${state}`} aria-label="Approval" tabIndex={-1} ref={card}>
      <h3>{approval.summary}</h3>
      {approval.actions.map((action) => (
        <div key={action.call_id}>
          <p>{action.description}</p>
          <Arguments values={action.arguments} />
        </div>
      ))}
      <div className="buttons">
        {isOpen ? (
          <>
            <button className="primary" onClick={() => onAnswer(approval.approval_id, true)}>
              Approve
            </button>
            <button onClick={() => onAnswer(approval.approval_id, false)}>Decline</button>
          </>
        ) : (
          <Badge word={state === 'lapsed' ? 'not answered' : state} />
        )}
      </div>
    </section>
  );
}

export function EntryView({
  entry,
  held,
  onAnswer,
}: {
  entry: Entry;
  held: string[];
  onAnswer: OnAnswer;
}): ReactNode {
  switch (entry.type) {
    case 'assistant':
      return <Prose text={entry.text} />;
    case 'tool':
      return <ToolCard call={entry.call} isHeld={held.includes(entry.call.call_id)} />;
    case 'approval':
      return <ApprovalCard {...entry} onAnswer={onAnswer} />;
    case 'error':
      return <Problem text={entry.text} />;
    default:
      return <p className={entry.type}>{entry.text}</p>;
  }
}
