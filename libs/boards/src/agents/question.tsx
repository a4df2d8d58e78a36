import type { ReactNode } from 'react';
import { useCan } from '../data/access.js';
import { useChange } from '../data/changes.js';
import { useRead } from '../data/reads.js';
import type { Agent } from '../model/agent.js';
import { Button } from '../ui/button.js';
import { Prose } from '../ui/prose.js';
import { Problem } from '../ui/states.js';
import { toast } from '../ui/toast.js';

interface Ending {
  awaits?: 'question' | 'plan';
  answer: string | null;
  answer_is_cut?: boolean;
}

/** The question or the plan with which an agent's turn has ended. */
export function Question({ server, agent }: { server: string; agent: Agent }): ReactNode {
  const { name, status_since } = agent;
  const can = useCan(server);
  const change = useChange(server);
  const { data, error, retry } = useRead<{ agents: Ending[] }>(
    server,
    'wait_for_agents',
    { agent_names: [name], timeout_seconds: 0 },
    { isEnabled: can('wait_for_agents'), everyMs: false, version: status_since },
  );
  const { awaits, answer, answer_is_cut } = data?.agents[0] ?? {};
  if (!awaits || !answer)
    return error && <Problem text={`What it asks could not be read. ${error.message}`} retry={retry} />;
  async function approve(): Promise<void> {
    const args = { agent_name: name, input: 'Carry out the plan.', plan: false };
    const reply = await change.run('send_agent_input', args);
    if (reply) toast({ text: reply.message, tone: reply.status });
  }
  return (
    <section className="panel stack" aria-label="Request">
      <strong>{awaits === 'plan' ? 'It proposes a plan' : 'It has a question'}</strong>
      <Prose text={answer} />
      {answer_is_cut ? (
        <small>This is cut. The rest is in its chat in Coder.</small>
      ) : (
        awaits === 'plan' &&
        can('send_agent_input', 'plan') && (
          <div className="buttons">
            <Button className="primary" isBusy={change.isBusy} onClick={() => void approve()}>
              Carry out the plan
            </Button>
          </div>
        )
      )}
    </section>
  );
}
