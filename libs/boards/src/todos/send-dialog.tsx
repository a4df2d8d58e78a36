import { type ReactNode, useState } from 'react';
import { useCan } from '../data/access.js';
import { useRead } from '../data/reads.js';
import type { ApiError } from '../model/reply.js';
import type { Todo } from '../model/todo.js';
import { Button } from '../ui/button.js';
import { Dialog } from '../ui/dialog.js';
import { Form } from '../ui/form.js';
import { Problem } from '../ui/states.js';

export type SentTodo = Pick<Todo, 'id' | 'title' | 'owner'>;

export interface SendOptions {
  project_dir?: string;
  agent_name?: string;
  check?: string;
  note?: string;
}

interface Props {
  server: string;
  todo: SentTodo;
  /** Why it cannot be sent without a folder. */
  reason?: string;
  /** Resolves to the refusal, if there is one. */
  onSend: (options: SendOptions) => Promise<ApiError | undefined>;
  onClose: () => void;
}

export function SendDialog({ server, todo, reason, onSend, onClose }: Props): ReactNode {
  const needsFolder = reason !== undefined;
  const [state, setState] = useState<{ isBusy?: boolean; refusal?: ApiError }>({});
  const isEnabled = useCan(server)('list_agent_blueprints');
  const { data } = useRead<{ blueprints: { name: string }[] }>(
    server,
    'list_agent_blueprints',
    {},
    { isEnabled, everyMs: false },
  );
  return (
    <Dialog title={`Send “${todo.title}” to an agent`} onClose={onClose}>
      <Form
        onSubmit={(form) => {
          if (state.isBusy) return;
          const given = [...new FormData(form)].flatMap(([name, value]) =>
            typeof value === 'string' && value.trim() ? [[name, value.trim()] as const] : [],
          );
          setState({ isBusy: true });
          void onSend(Object.fromEntries(given)).then((refusal) =>
            refusal ? setState({ refusal }) : onClose(),
          );
        }}
      >
        <div className="dialog-body fields">
          {reason && !state.refusal && <p>{reason}</p>}
          <label>
            Repository folder
            <input
              name="project_dir"
              required={needsFolder}
              placeholder={needsFolder ? '/path/to/repository' : 'The usual one'}
              spellCheck={false}
              autoCapitalize="none"
            />
          </label>
          <label>
            Agent
            <select name="agent_name">
              <option value="">The usual one</option>
              {data?.blueprints.map(({ name }) => (
                <option key={name}>{name}</option>
              ))}
            </select>
          </label>
          <label>
            Check that must pass
            <input name="check" placeholder="e.g. npm test" spellCheck={false} autoCapitalize="none" />
          </label>
          <label>
            Note for the agent
            <textarea name="note" rows={3} />
          </label>
        </div>
        <Problem text={state.refusal?.message} hint={state.refusal?.hint} />
        <div className="buttons">
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" className="primary" isBusy={state.isBusy}>
            Send to the agent
          </Button>
        </div>
      </Form>
    </Dialog>
  );
}
