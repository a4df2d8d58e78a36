import type { ReactNode } from 'react';
import { useChange } from '../data/changes.js';
import type { Agent } from '../model/agent.js';
import { forPeople } from '../model/sentences.js';
import { Button } from '../ui/button.js';
import { updateDraft, useTextDraft } from '../ui/draft.js';
import { Form, submitOnEnter } from '../ui/form.js';
import { Problem } from '../ui/states.js';
import { toast } from '../ui/toast.js';

/** The text stays until the agent has it. */
export function Composer({ server, agent: { name, status } }: { server: string; agent: Agent }): ReactNode {
  const draft = `agent.${name}`;
  const [text, setText] = useTextDraft(draft);
  const { run, isBusy, error } = useChange(server, { showsError: true });
  async function send(when_busy?: 'interrupt'): Promise<void> {
    if (isBusy || !text.trim()) return;
    const reply = await run('send_agent_input', { agent_name: name, input: text, when_busy });
    if (!reply) return;
    updateDraft<string>(draft, '', (now) => (now.startsWith(text) ? now.slice(text.length) : now));
    toast({ text: forPeople(reply.message), tone: reply.status });
  }
  return (
    <Form className="agent-composer" onSubmit={() => void send()}>
      <textarea
        aria-label={`Message to ${name}`}
        placeholder="An answer, or the next task"
        required
        rows={Math.min(text.split('\n').length, 8)}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={submitOnEnter}
      />
      <div className="buttons">
        <Button type="submit" className="primary" isBusy={isBusy}>
          Send input
        </Button>
        {status === 'busy' && (
          <Button isBusy={isBusy || !text.trim()} onClick={() => void send('interrupt')}>
            Interrupt and send
          </Button>
        )}
      </div>
      <Problem text={error?.message} hint={error?.hint} />
    </Form>
  );
}
