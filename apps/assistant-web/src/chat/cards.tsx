import type { Report, ToolCall } from '@quarterdeck/assistant-wire';
import { Badge, Button, Hint } from '@quarterdeck/boards';
import type { Tone } from '@quarterdeck/boards/model';
import { Prose } from '@quarterdeck/boards/prose';
import { type MouseEvent, type ReactNode, useState } from 'react';
import { type ApprovalEntry, badgeOf, type Link, linkOf, linkTo } from '../model/entries.js';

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

const LinkLine = ({ link }: { link: Link | undefined }): ReactNode =>
  link && (
    <a className="card-link" href={link.href}>
      {link.label}
    </a>
  );

export function ToolCard({ call }: { call: ToolCall }): ReactNode {
  const badge = badgeOf(call);
  // The tool's own sentence tells a model to wait on.
  const gist =
    badge.word === 'reports back' ? 'The work goes on, and reports into this thread.' : call.result;
  return (
    <div className="card tool">
      <details>
        <summary>
          <code>{call.tool_name}</code>
          <Badge {...badge} />
          {gist && <span className="result">{gist}</span>}
        </summary>
        {gist !== call.result && <p className="result">{call.result}</p>}
        <Arguments values={call.arguments} />
      </details>
      <LinkLine link={linkOf(call)} />
    </div>
  );
}

const REPORTS: Record<Report['state'], { word: string; tone: Tone }> = {
  done: { word: 'done', tone: 'good' },
  warning: { word: 'warning', tone: 'busy' },
  failed: { word: 'failed', tone: 'bad' },
  asks: { word: 'asked', tone: 'busy' },
};
const SUBJECTS = { session: 'Session', merge: 'Merge', agent: 'Agent' };

export function ReportCard({ report }: { report: Report }): ReactNode {
  const { kind, id, state, title, message, detail } = report;
  return (
    <section className="card report" aria-label="Report">
      <header>
        <h3>{title ?? `${SUBJECTS[kind]} ${id}`}</h3>
        <Badge {...REPORTS[state]} />
      </header>
      <p className="result">
        <Hint text={message} />
      </p>
      {/* A command that awaits permission must read exactly as it would run. */}
      {detail && (state === 'asks' && kind === 'session' ? <pre>{detail}</pre> : <Prose text={detail} />)}
      <LinkLine link={linkTo(report)} />
    </section>
  );
}

const Actions = ({ actions }: ApprovalEntry): ReactNode =>
  actions.map(({ call, description }) => (
    <div key={call.call_id}>
      <p className="as-typed">{description}</p>
      <Arguments values={call.arguments} />
    </div>
  ));

export function SettledApproval({ approval }: { approval: ApprovalEntry }): ReactNode {
  const { summary, state, actions } = approval;
  return (
    <section className="card approval" aria-label="Approval">
      <details>
        <summary>
          <h3>{summary}</h3>
          <Badge word={state === 'lapsed' ? 'not answered' : state} />
          <span className="result">{actions.map(({ description }) => description).join(' ')}</span>
        </summary>
        <Actions {...approval} />
      </details>
    </section>
  );
}

interface WaitingProps {
  approval: ApprovalEntry;
  /** Absent for a person who may only read. */
  onAnswer?: (approved: boolean, byKeyboard: boolean) => Promise<void>;
}

/** It takes no focus, so a key that was meant for the message is neither lost nor an answer. */
export function WaitingApproval({ approval, onAnswer }: WaitingProps): ReactNode {
  const [isBusy, setBusy] = useState(false);
  const answer = (approved: boolean) => (event: MouseEvent) => {
    setBusy(true);
    void onAnswer?.(approved, event.detail === 0).finally(() => setBusy(false));
  };
  return (
    <section className="card approval waiting" aria-label="Approval">
      <h3 role="alert">{approval.summary}</h3>
      <div className="actions" tabIndex={0}>
        <Actions {...approval} />
      </div>
      {onAnswer && (
        <div className="buttons">
          <Button className="primary" isBusy={isBusy} onClick={answer(true)}>
            Approve
          </Button>
          <Button isBusy={isBusy} onClick={answer(false)}>
            Decline
          </Button>
        </div>
      )}
    </section>
  );
}
