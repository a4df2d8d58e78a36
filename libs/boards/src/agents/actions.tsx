import { type ReactNode, useState } from 'react';
import { useCan } from '../data/access.js';
import { useChange } from '../data/changes.js';
import type { Agent } from '../model/agent.js';
import { hrefOf } from '../model/route.js';
import { platform } from '../platform.js';
import { navigate } from '../route.js';
import { Button } from '../ui/button.js';
import { confirm } from '../ui/dialog.js';
import { Hint } from '../ui/hint.js';
import { toast } from '../ui/toast.js';

interface Action {
  tool: string;
  label: string;
  busy: string;
  suits: (status: string) => boolean;
  /** What the confirmation says, after the dry run's effect if the tool has one. Without it, nothing is asked. */
  warning?: string;
}

const isUp = (status: string): boolean => !/^(stopp|delet)/.test(status);

const ACTIONS: Action[] = [
  {
    tool: 'cancel_agent_task',
    label: 'Interrupt',
    busy: 'Interrupting…',
    suits: (status) => status === 'busy',
    warning: 'Its workspace keeps running.',
  },
  { tool: 'start_agent', label: 'Start', busy: 'Starting…', suits: (status) => status === 'stopped' },
  {
    tool: 'restart_agent',
    label: 'Restart',
    busy: 'Restarting…',
    suits: isUp,
    warning: 'Its workspace is stopped and started again, which ends whatever runs there.',
  },
  {
    tool: 'stop_agent',
    label: 'Stop',
    busy: 'Stopping…',
    suits: isUp,
    warning: 'Its conversation and persistent files are kept.',
  },
  {
    tool: 'delete_agent',
    label: 'Delete',
    busy: 'Deleting…',
    suits: (status) => !status.startsWith('delet'),
    warning: 'Its workspace goes with all its files. This cannot be undone.',
  },
];

interface Preview {
  effect?: string;
  needs_force?: boolean;
}

export function AgentActions({ server, agent }: { server: string; agent: Agent }): ReactNode {
  const can = useCan(server);
  const { run, isBusy } = useChange(server);
  const [running, setRunning] = useState<Action>();
  const { name, status } = agent;

  /** Resolves to the arguments that the person agreed to. */
  async function ask({ tool, label, warning }: Action): Promise<object | undefined> {
    const args = { agent_name: name };
    if (!warning) return args;
    const preview = can(tool, 'dry_run') ? (await run<Preview>(tool, { ...args, dry_run: true }))?.data : {};
    if (!preview) return undefined;
    const { effect, needs_force: force } = preview;
    const body = (
      <>
        {effect && (
          <p>
            <Hint text={effect} />
          </p>
        )}
        {force && <p>Its workspace was not made for this agent, and may hold other work.</p>}
        <p className="muted">{warning}</p>
      </>
    );
    const action = `Yes, ${label.toLowerCase()}${force ? ' by force' : ''}`;
    const isYes = await confirm({ title: `${label} ${name}?`, body, action, isDangerous: true });
    return isYes ? { ...args, ...(force && { force }) } : undefined;
  }

  async function act(action: Action): Promise<void> {
    const here = platform().address.get();
    const args = await ask(action);
    if (!args) return;
    setRunning(action);
    const reply = await run(action.tool, args);
    setRunning(undefined);
    if (!reply) return;
    toast({ text: reply.message, tone: reply.status });
    if (action.tool === 'delete_agent' && platform().address.get() === here) navigate(hrefOf('agents'));
  }

  return ACTIONS.filter((action) => action === running || (can(action.tool) && action.suits(status))).map(
    (action) => (
      <Button
        key={action.tool}
        className={action.tool === 'delete_agent' ? 'danger' : undefined}
        isBusy={isBusy}
        onClick={() => void act(action)}
      >
        {action === running ? action.busy : action.label}
      </Button>
    ),
  );
}
