import { type ReactNode, useEffect, useRef, useState } from 'react';
import { useCan } from '../data/access.js';
import { useChange } from '../data/changes.js';
import { type ActionResult, isUp, type Process, stillHolds } from '../model/process.js';
import { toError } from '../model/reply.js';
import { forPeople } from '../model/sentences.js';
import { Button } from '../ui/button.js';
import { confirm } from '../ui/dialog.js';
import { Hint } from '../ui/hint.js';
import { Icon } from '../ui/icon.js';
import { reveal } from '../ui/reveal.js';
import { Ago } from '../ui/time.js';
import { toast } from '../ui/toast.js';

const ACTIONS = [
  {
    tool: 'start_process',
    label: 'Start',
    busy: 'Starting…',
    needsUp: false,
    effect: 'Edits to its configuration are not picked up.',
  },
  {
    tool: 'restart_process',
    label: 'Restart',
    busy: 'Restarting…',
    needsUp: true,
    effect: 'It is stopped and started again. Edits to its configuration are not picked up.',
  },
  {
    tool: 'stop_process',
    label: 'Stop',
    busy: 'Stopping…',
    needsUp: true,
    effect: 'It stays down until it is started, or supervisord is restarted.',
  },
];
type Action = (typeof ACTIONS)[number];

/** A process's buttons, and what the last of them came to, for as long as that is true. */
export function useActions(
  server: string,
  process: Process | undefined,
  readAt = 0,
): { buttons: ReactNode; outcome: ReactNode } {
  const can = useCan(server);
  const change = useChange(server);
  const [running, setRunning] = useState<Action>();
  const [result, setResult] = useState<ActionResult>();
  const isShown = useRef(false);
  useEffect(() => {
    isShown.current = true;
    return () => void (isShown.current = false);
  }, []);
  if (result && process && !stillHolds(result, process, readAt)) setResult(undefined);
  if (!process) return { buttons: null, outcome: null };

  // Whoever has left the view meanwhile must still hear of a failure.
  const report = (outcome: ActionResult): void =>
    isShown.current
      ? setResult(outcome)
      : toast({ text: outcome.text, hint: outcome.hint, tone: outcome.status });
  const act = async (action: Action): Promise<void> => {
    const { name, host } = process;
    const { tool, label, effect } = action;
    const title = `${label} ${name}${host ? ` on ${host}` : ''}?`;
    if (
      !(await confirm({
        title,
        body: effect,
        action: `Yes, ${label.toLowerCase()}`,
        isDangerous: action.needsUp,
      }))
    )
      return;
    setResult(undefined);
    setRunning(action);
    try {
      const { message, status, data } = await change.call<{ results: Partial<Process>[] }>(tool, {
        name,
        host,
      });
      const { state = process.state, pid = null } = data.results[0] ?? {};
      report({ text: forPeople(message), status, at: Date.now(), process: { state, pid } });
    } catch (error) {
      const { message, hint } = toError(error);
      report({ text: message, hint, status: 'error', at: Date.now(), process });
    }
    setRunning(undefined);
  };
  // A reading from the middle of a restart says STOPPED, and would take away the button that has the focus.
  const latest = result && readAt < result.at ? { ...process, ...result.process } : process;
  const offered = running
    ? [running]
    : ACTIONS.filter(({ tool, needsUp }) => can(tool) && needsUp === isUp(latest));
  return {
    buttons: offered.map((action) => (
      <Button key={action.tool} isBusy={action === running} onClick={() => void act(action)}>
        {action === running ? action.busy : action.label}
      </Button>
    )),
    outcome: result && (
      <div ref={reveal} className={`notice ${result.status === 'ok' ? 'good' : result.status}`}>
        <p role={result.status === 'error' ? 'alert' : 'status'} aria-label="Result">
          <Hint text={result.text} /> <Hint text={result.hint} />{' '}
          <small>
            <Ago time={result.at} />
          </small>
        </p>
        <button
          className="quiet icon-only"
          aria-label="Close the result"
          onClick={() => setResult(undefined)}
        >
          <Icon name="close" />
        </button>
      </div>
    ),
  };
}
