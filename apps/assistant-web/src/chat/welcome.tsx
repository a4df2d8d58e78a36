import type { Status } from '@quarterdeck/assistant-wire';
import { Empty, Hint } from '@quarterdeck/boards';
import type { ReactNode } from 'react';

const EXAMPLES: [server: string, text: string][] = [
  ['todo-mcp', 'Remind me to call the dentist on Friday'],
  ['todo-mcp', 'What is due this week?'],
  ['supervisord-mcp', 'Why is the mailer down?'],
];

interface Obstacle {
  title: string;
  text: string;
}

/** Why this person cannot write to a thread of this owner. */
export function obstacleFor({ user, model }: Status, owner = user.owner): Obstacle | undefined {
  if (!user.can_chat)
    return {
      title: 'You have read-only access',
      text: 'You can look at everything else. Chat needs a scope such as `todo:write`, which the operator can give you.',
    };
  if (!model.configured)
    return {
      title: 'Chat needs a model',
      text: 'Set `GEMINI_API_KEY` in `.env` and start again. Everything else works without it.',
    };
  return owner === user.owner
    ? undefined
    : { title: `This thread is ${owner}’s`, text: 'You can read it, but not add to it.' };
}

export function Welcome({ status, onPick }: { status: Status; onPick: (text: string) => void }): ReactNode {
  const obstacle = obstacleFor(status);
  const examples = EXAMPLES.filter(([server]) =>
    status.servers.some(({ name, state }) => name === server && state !== 'not_configured'),
  );
  return obstacle ? (
    <Empty title={obstacle.title}>
      <p>
        <Hint text={obstacle.text} />
      </p>
    </Empty>
  ) : (
    <Empty title="What needs doing?">
      {examples.map(([, text]) => (
        <button key={text} onClick={() => onPick(text)}>
          {text}
        </button>
      ))}
    </Empty>
  );
}
