import { useQuery } from '@tanstack/react-query';
import { type ReactNode, useState } from 'react';
import { useCan } from '../data/access.js';
import { callTool } from '../data/calls.js';
import { useChange } from '../data/changes.js';
import { type AgentRequest, ORCHESTRATOR } from '../model/session.js';
import { Button } from '../ui/button.js';
import { useTextDraft } from '../ui/draft.js';
import { Form, submitOnEnter } from '../ui/form.js';
import { Problem } from '../ui/states.js';
import { Ago } from '../ui/time.js';
import { toast } from '../ui/toast.js';

const TOOL = 'answer_agent_request';

/** What an agent waits for, with the means to settle it. Nothing can be allowed until all of it is shown. */
export function RequestForm({ request }: { request: AgentRequest }): ReactNode {
  const { request_id, kind, summary, summary_is_cut = false, expires_at } = request;
  const canAnswer = useCan(ORCHESTRATOR)(TOOL);
  const change = useChange(ORCHESTRATOR, { showsError: true });
  const [text, setText] = useTextDraft(`answer.${request_id}`);
  const [remember, setRemember] = useState(false);
  const whole = useQuery({
    queryKey: ['request', request_id],
    queryFn: () => callTool<{ effect: string }>(ORCHESTRATOR, TOOL, { request_id, dry_run: true }),
    // The first line says what the dry run would do.
    select: ({ data }) => data.effect.slice(data.effect.indexOf('\n') + 1),
    enabled: summary_is_cut && canAnswer,
    staleTime: Infinity,
  });
  const isWhole = !summary_is_cut || whole.data !== undefined;
  const error = change.error ?? whole.error;

  async function send(outcome: string, answer: { allow?: boolean; answer?: string }): Promise<void> {
    if (
      change.isBusy ||
      !(await change.run(TOOL, { request_id, ...answer, remember: remember || undefined }))
    )
      return;
    setText('');
    toast({ text: outcome });
  }
  const deny = (): void =>
    void send(kind === 'question' ? 'Declined to answer.' : 'Denied.', {
      allow: false,
      answer: text.trim() || undefined,
    });

  return (
    <Form
      className="request stack"
      onSubmit={() => {
        if (text.trim()) void send('Answer sent.', { answer: text });
      }}
    >
      {kind === 'permission' ? (
        <pre>{whole.data ?? summary}</pre>
      ) : (
        <p className="as-typed">{whole.data ?? summary}</p>
      )}
      {canAnswer && (
        <div className="buttons">
          {kind === 'permission' ? (
            <>
              <Button
                className="primary small"
                isBusy={change.isBusy || !isWhole}
                onClick={() => void send('Allowed.', { allow: true })}
              >
                Allow
              </Button>
              <Button className="small" isBusy={change.isBusy} onClick={deny}>
                Deny
              </Button>
              <label className="muted">
                <input
                  type="checkbox"
                  checked={remember}
                  onChange={({ target }) => setRemember(target.checked)}
                />{' '}
                Remember for this session
              </label>
            </>
          ) : (
            <>
              <textarea
                aria-label="Answer"
                placeholder="Your answer"
                rows={1}
                value={text}
                onChange={({ target }) => setText(target.value)}
                onKeyDown={submitOnEnter}
              />
              <Button type="submit" className="primary small" isBusy={change.isBusy || !text.trim()}>
                Answer
              </Button>
              <Button className="small" isBusy={change.isBusy} onClick={deny}>
                Decline
              </Button>
            </>
          )}
          <small className="expiry">
            Expires <Ago time={expires_at} />
          </small>
        </div>
      )}
      <Problem text={error?.message} retry={whole.error ? () => void whole.refetch() : undefined} />
    </Form>
  );
}
