import { type ReactNode, useState } from 'react';
import { callTool, readTool } from '../data/calls.js';
import { type Answer, usePolling } from '../data/polling.js';
import { partsOf } from '../model/agent.js';
import { Button } from '../ui/button.js';
import { Live } from '../ui/live.js';
import { Prose } from '../ui/prose.js';
import { Empty } from '../ui/states.js';
import { Ago } from '../ui/time.js';
import { toastProblem } from '../ui/toast.js';

interface Entry {
  id: number;
  type: 'input' | 'output' | 'tool' | 'system';
  time: string | null;
  content: string;
  /** Where it goes on, if it is cut. */
  next_offset?: number;
}

interface Page {
  logs: Entry[];
  has_next_page: boolean;
}

interface Props {
  server: string;
  args: { agent_name: string; source: string };
}

const SPEAKERS = { input: 'Input', output: 'Agent', tool: 'Tool', system: 'System' };

function Message({ server, args, entry }: Props & { entry: Entry }): ReactNode {
  const [longer, setLonger] = useState<Entry>();
  const [isBusy, setBusy] = useState(false);
  const { id, type, time, content, next_offset: offset } = entry.next_offset && longer ? longer : entry;
  function readOn(): void {
    setBusy(true);
    callTool<Page>(server, 'get_agent_logs', { ...args, entry_id: id, offset })
      .then(
        ({ data: { logs } }) => setLonger({ ...logs[0]!, content: content + logs[0]!.content }),
        toastProblem,
      )
      .finally(() => setBusy(false));
  }
  return (
    <li className="agent-message" data-type={type} data-row tabIndex={-1}>
      <small>
        <strong>{SPEAKERS[type]}</strong> {time && <Ago time={time} />}
      </small>
      {type === 'input' || type === 'system' ? (
        <p className="as-typed">{content}</p>
      ) : (
        partsOf(content).map(({ label, text }, index) =>
          label ? (
            <details key={index}>
              <summary className="muted">{label}</summary>
              <pre tabIndex={0}>{text}</pre>
            </details>
          ) : type === 'tool' ? (
            <pre key={index} tabIndex={0}>
              {text}
            </pre>
          ) : (
            <Prose key={index} text={text} />
          ),
        )
      )}
      {offset !== undefined && (
        <Button className="small" isBusy={isBusy} onClick={readOn}>
          Read on
        </Button>
      )}
    </li>
  );
}

/** A conversation, newest first, or the lines of a build or startup in their order. */
export function AgentLog({ server, args }: Props): ReactNode {
  const isConversation = args.source === 'conversation';
  const page_size = isConversation ? 20 : 100;
  const [pages, setPages] = useState(1);
  const reading = usePolling<Page>(
    [server, 'get_agent_logs', args, pages],
    async (attempt) => {
      // A new entry shifts the pages, so one can come twice.
      const entries = new Map<number, Entry>();
      for (let page = 1; ; page++) {
        const answer: Answer<Page> = await readTool(attempt, server, 'get_agent_logs', {
          ...args,
          page,
          page_size,
        });
        for (const entry of answer.data.logs) entries.set(entry.id, entry);
        if (page === pages || !answer.data.has_next_page)
          return { ...answer, data: { ...answer.data, logs: [...entries.values()] } };
      }
    },
    { keepsPrevious: true },
  );
  const older = reading.data?.has_next_page && (
    <Button className="show-more" isBusy={reading.isPrevious} onClick={() => setPages(pages + 1)}>
      Show older
    </Button>
  );
  return (
    <Live reading={reading}>
      {({ logs }) =>
        logs.length === 0 ? (
          <Empty title="Nothing is logged" />
        ) : isConversation ? (
          <>
            <ol className="agent-messages" aria-label="Conversation, newest first">
              {logs.map((entry) => (
                <Message key={entry.id} server={server} args={args} entry={entry} />
              ))}
            </ol>
            {older}
          </>
        ) : (
          <>
            {older}
            <pre className="agent-log" aria-label="Log">
              {logs
                .map(({ content, next_offset }) => (next_offset ? `${content}…` : content))
                .reverse()
                .join('\n')}
            </pre>
          </>
        )
      }
    </Live>
  );
}
