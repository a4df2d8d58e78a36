import { type ReactNode, useCallback, useEffect, useRef, useState } from 'react';
import { callTool } from '../api.js';
import { useAction, usePolled } from '../hooks.js';
import { formatDuration } from '../model/format.js';
import { Badge, Empty, Hint, Loading, Problem } from '../components.js';
import { type BoardProps, ListView, useList } from './list.js';

interface Process {
  host?: string;
  name: string;
  state: string;
  pid: number | null;
  uptime_seconds?: number;
  detail?: string;
  flapping?: boolean;
  probe?: 'passed' | 'failed';
}

interface Diagnosis {
  verdict?: string;
  evidence?: string[];
  next_step?: string;
}

interface Target {
  server: string;
  name: string;
  host: string | undefined;
}

function LogTail({ server, name, host, stderr }: Target & { stderr: boolean }): ReactNode {
  const read = useCallback(
    (signal: AbortSignal) =>
      callTool<{ lines: string[] }>(server, 'get_logs', { name, host, stderr, lines: 40 }, signal),
    [server, name, host, stderr],
  );
  const { value, error } = usePolled(read, 2000);
  const text = value?.data.lines.join('\n');
  const box = useRef<HTMLPreElement>(null);
  useEffect(() => void box.current?.scrollTo({ top: box.current.scrollHeight }), [text]);
  return error ? (
    <Problem text={error.message} hint={error.hint} />
  ) : (
    <pre aria-label="Log" tabIndex={0} ref={box}>
      {text || (value?.message ?? 'Loading…')}
    </pre>
  );
}

function Details({
  target,
  state,
  canRestart,
  onChange,
}: {
  target: Target;
  state: string;
  canRestart: boolean;
  onChange: () => void;
}): ReactNode {
  const { server, name, host } = target;
  const [stderr, setStderr] = useState(state !== 'RUNNING');
  const [isAsking, setAsking] = useState(false);
  const [outcome, setOutcome] = useState<string>();
  const diagnosis = usePolled(
    useCallback(
      (signal: AbortSignal) => callTool<Diagnosis>(server, 'diagnose_process', { name, host }, signal),
      [server, name, host],
    ),
    5000,
  );
  const action = useAction(() => [diagnosis.reload, onChange].forEach((reload) => reload()));
  const restart = (): void => {
    setAsking(false);
    setOutcome(undefined);
    void action.run(async () =>
      setOutcome((await callTool(server, 'restart_process', { name, host })).message),
    );
  };
  const { verdict = diagnosis.value?.message, evidence = [], next_step } = diagnosis.value?.data ?? {};
  return (
    <div className="details">
      <Problem text={diagnosis.error?.message} hint={diagnosis.error?.hint} retry={diagnosis.reload} />
      {!verdict && !diagnosis.error && <Loading />}
      {verdict && (
        <p>
          <strong>{verdict}</strong> <Hint text={next_step} />
        </p>
      )}
      {evidence.length > 0 && (
        <pre aria-label="Evidence" tabIndex={0}>
          {evidence.join('\n')}
        </pre>
      )}
      <div className="line">
        <select
          aria-label="Stream"
          value={stderr ? 'stderr' : 'stdout'}
          onChange={({ target }) => setStderr(target.value === 'stderr')}
        >
          <option>stdout</option>
          <option>stderr</option>
        </select>
        <span className="grow" />
        {canRestart && (
          <button
            className={isAsking ? 'primary' : ''}
            disabled={action.isBusy}
            onClick={isAsking ? restart : () => setAsking(true)}
          >
            {action.isBusy ? 'Restarting…' : isAsking ? `Yes, restart ${name}` : 'Restart'}
          </button>
        )}
        {isAsking && <button onClick={() => setAsking(false)}>Cancel</button>}
      </div>
      <Problem text={action.error?.message} hint={action.error?.hint} />
      {outcome && (
        <p role="status">
          <Hint text={outcome} />
        </p>
      )}
      <LogTail key={String(stderr)} {...target} stderr={stderr} />
    </div>
  );
}

export function Processes(props: BoardProps): ReactNode {
  const { name: server, tools } = props.server;
  const list = useList<Process>(props, 'list_processes', 'processes', 3000);
  const [opened, setOpened] = useState<string>();
  return (
    <ListView list={list} empty={<Empty title="supervisord runs no programs" />}>
      {(processes) =>
        processes.map(({ host, name, state, pid, uptime_seconds, detail, flapping, probe }) => {
          const key = `${host} ${name}`;
          const facts = [
            host,
            pid && `pid ${pid}`,
            uptime_seconds !== undefined && `up ${formatDuration(Math.max(1, uptime_seconds) * 1000)}`,
            detail,
          ];
          return (
            <li key={key}>
              <button
                className="plain line"
                aria-expanded={key === opened}
                onClick={() => setOpened(key === opened ? undefined : key)}
              >
                <span className="grow">
                  {name}
                  <small>{facts.filter(Boolean).join(' · ')}</small>
                </span>
                {flapping && <Badge word="flapping" />}
                {probe === 'failed' && <Badge word="unresponsive" />}
                <Badge word={state} isPlain={flapping || probe === 'failed'} />
              </button>
              {key === opened && (
                <Details
                  target={{ server, name, host }}
                  state={state}
                  canRestart={tools.includes('restart_process')}
                  onChange={list.reload}
                />
              )}
            </li>
          );
        })
      }
    </ListView>
  );
}
