import type { ReactNode } from 'react';
import { useCan } from '../data/access.js';
import { useChange } from '../data/changes.js';
import { usePolling } from '../data/polling.js';
import { useList } from '../data/reads.js';
import { formatCost } from '../model/format.js';
import { failureOf } from '../model/reply.js';
import { hrefOf } from '../model/route.js';
import { type CommandResult, isUnderWay, ORCHESTRATOR, type Session, usageOf } from '../model/session.js';
import { treeOf } from '../model/tree.js';
import { platform } from '../platform.js';
import { Button } from '../ui/button.js';
import { useTextDraft } from '../ui/draft.js';
import { Form, submitOnEnter } from '../ui/form.js';
import { Hint } from '../ui/hint.js';
import { LongText } from '../ui/long-text.js';
import { Reference } from '../ui/reference.js';
import { PagedList } from '../ui/rows.js';
import { Problem } from '../ui/states.js';
import { Ago } from '../ui/time.js';
import { toast } from '../ui/toast.js';
import { Facts } from '../ui/view.js';
import { CommandOutcome } from './command.js';
import { SessionRows } from './rows.js';
import { Transcript } from './transcript.js';

interface TurnFacts {
  check?: CommandResult;
  setup?: CommandResult;
  denied?: string[];
}

function TurnOutcome({ session: { session_id, run_id } }: { session: Session }): ReactNode {
  const { data, error, retry } = usePolling<TurnFacts>(
    [ORCHESTRATOR, 'result', session_id],
    async (attempt) => {
      const { reply, ...times } = await platform().read<TurnFacts | undefined>(
        ORCHESTRATOR,
        'get_agent_session_result',
        { session_id },
        attempt,
      );
      // The result of a failed turn is an error that has these facts all the same.
      if (!reply.data) throw failureOf(reply, ORCHESTRATOR);
      return { data: reply.data, ...times };
    },
    { everyMs: false, version: run_id },
  );
  if (!data) return error && <Problem text={`Its check could not be read. ${error.message}`} retry={retry} />;
  return (
    <>
      {data.setup && <CommandOutcome name="Set-up" result={data.setup} />}
      {data.check && <CommandOutcome name="Check" result={data.check} />}
      {data.denied && (
        <div className="notice warning stacked">
          <strong>It was denied these, so the work may be incomplete.</strong>
          <pre tabIndex={0}>{data.denied.join('\n')}</pre>
        </div>
      )}
    </>
  );
}

function Descendants({ session: { session_id, status } }: { session: Session }): ReactNode {
  const everyMs = isUnderWay(status) ? 0 : 10_000;
  const list = useList<Session>(
    ORCHESTRATOR,
    'list_agent_sessions',
    'sessions',
    { descendants_of: session_id },
    { everyMs },
  );
  return (
    Boolean(list.data?.total) && (
      <section className="descendants">
        <h2 className="section-title">Sessions that it started</h2>
        <PagedList list={{ ...list, warning: undefined, error: undefined }}>
          {(rows) => (
            <SessionRows label="Sessions that it started" rows={treeOf(rows)} parentId={session_id} />
          )}
        </PagedList>
      </section>
    )
  );
}

function Resume({ session: { session_id, status } }: { session: Session }): ReactNode {
  const [text, setText] = useTextDraft(`resume.${session_id}`);
  const change = useChange(ORCHESTRATOR, { showsError: true });
  const isBusy = isUnderWay(status);
  async function send(): Promise<void> {
    if (change.isBusy || !text.trim()) return;
    const args = { session_id, prompt: text, mode: 'async_poll', if_busy: isBusy ? 'queue' : undefined };
    if (!(await change.run('resume_agent_session', args))) return;
    setText('');
    toast({ text: isBusy ? 'The agent gets it after this turn.' : 'Sent to the agent.' });
  }
  return (
    <Form className="resume buttons" onSubmit={() => void send()}>
      <textarea
        aria-label="Further instruction"
        placeholder="Tell the agent what to do next"
        rows={1}
        readOnly={change.isBusy}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={submitOnEnter}
      />
      <Button type="submit" isBusy={change.isBusy || !text.trim()}>
        {isBusy ? 'Queue' : 'Resume'}
      </Button>
      <Problem text={change.error?.message} hint={change.error?.hint} />
    </Form>
  );
}

function SessionFacts({ session }: { session: Session }): ReactNode {
  const { session_id, agent_name, created_at, reference, parent_session_id, project_dir, worktree } = session;
  const usage = usageOf(session);
  const count = (tokens: number): string => tokens.toLocaleString('en', { notation: 'compact' });
  return (
    <Facts
      facts={{
        Started: created_at && <Ago time={created_at} />,
        Agent: agent_name,
        For: reference && <Reference text={reference} />,
        'Started by': parent_session_id && (
          <a href={hrefOf('sessions', [parent_session_id])}>{parent_session_id}</a>
        ),
        Cost: usage && (usage.cost_usd === null ? 'not reported' : formatCost(usage.cost_usd)),
        Tokens: usage && `${count(usage.input_tokens)} in, ${count(usage.output_tokens)} out`,
        Project: project_dir && <span title={project_dir}>{project_dir.split('/').at(-1)}</span>,
        Branch: worktree && !worktree.removed && <code>{worktree.branch}</code>,
        'Merged as': worktree?.merged_commit && <code>{worktree.merged_commit.slice(0, 10)}</code>,
        'Work kept in': worktree?.kept_ref && <code>{worktree.kept_ref}</code>,
        Id: <code>{session_id}</code>,
      }}
    />
  );
}

export function Activity({ session, isStale }: { session: Session; isStale: boolean }): ReactNode {
  const canResume = useCan(ORCHESTRATOR)('resume_agent_session');
  return (
    <div className="activity">
      <div className="stack about">
        {session.warnings?.map((text) => (
          <p key={text} className="notice warning">
            <span>
              <Hint text={text} />
            </span>
          </p>
        ))}
        {session.task && (
          <section>
            <h2 className="section-title">Task</h2>
            <LongText text={session.task} />
          </section>
        )}
        <SessionFacts session={session} />
        {!isUnderWay(session.status) && <TurnOutcome session={session} />}
        <Descendants session={session} />
      </div>
      <section className="stack">
        <h2 className="section-title">Transcript</h2>
        <Transcript session={session} isStale={isStale} />
        {canResume && <Resume session={session} />}
      </section>
    </div>
  );
}
