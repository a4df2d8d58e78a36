import type { ReactNode } from 'react';
import { useCan } from '../data/access.js';
import { useRead } from '../data/reads.js';
import type { AgentDetails } from '../model/agent.js';
import { formatCost, withLocalTimes } from '../model/format.js';
import { hrefOf } from '../model/route.js';
import { Advice } from '../ui/hint.js';
import { Live } from '../ui/live.js';
import { Ago } from '../ui/time.js';
import { Facts, Tabs, View } from '../ui/view.js';
import { AgentActions } from './actions.js';
import { AgentChanges } from './changes.js';
import { Composer } from './composer.js';
import { AgentBadge, PullRequest } from './labels.js';
import { AgentLog } from './log.js';
import { Question } from './question.js';

const TABS = [
  { name: 'conversation', label: 'Conversation', tool: 'get_agent_logs' },
  { name: 'changes', label: 'Changes', tool: 'get_agent_changes' },
  { name: 'build', label: 'Build', tool: 'get_agent_logs' },
  { name: 'startup', label: 'Startup', tool: 'get_agent_logs' },
];

function Summary({ agent }: { agent: AgentDetails }): ReactNode {
  const { status, status_since, created_at, cost_usd, failure, attention } = agent;
  const reason = failure?.message ?? agent.status_reason;
  return (
    <>
      {reason && (
        <div className={`notice ${failure ? 'error' : attention ? 'warning' : ''}`}>
          <div className="stack grow">
            <p>
              <Advice text={withLocalTimes(reason)} />
            </p>
            {failure && failure.log_lines.length > 0 && (
              <pre aria-label="The end of the build log" tabIndex={0}>
                {failure.log_lines.join('\n')}
              </pre>
            )}
          </div>
        </div>
      )}
      <Facts
        facts={{
          Status: (
            <>
              {status}{' '}
              {status_since && (
                <small>
                  (<Ago time={status_since} />)
                </small>
              )}
            </>
          ),
          Project: agent.project,
          Role: agent.role,
          Cost:
            cost_usd == null
              ? 'not known'
              : formatCost(cost_usd) + (agent.unpriced_requests ? ' or more' : ''),
          Created: created_at && <Ago time={created_at} />,
          Review: agent.pull_request_url && <PullRequest agent={agent} />,
        }}
      />
      <Facts
        facts={{ 'Latest report': agent.last_task && <span className="as-typed">{agent.last_task}</span> }}
      />
    </>
  );
}

export function AgentView({ server, name, tab }: { server: string; name: string; tab?: string }): ReactNode {
  const can = useCan(server);
  const reading = useRead<{ agent: AgentDetails }>(server, 'get_agent_details', { agent_name: name });
  const agent = reading.data?.agent;
  const offered = TABS.filter(({ tool }) => can(tool));
  const current = (offered.find((each) => each.name === tab) ?? offered[0])?.name;
  const tabs = offered.map((each) => ({
    label: each.label,
    href: hrefOf('agents', [name, each.name]),
    isCurrent: each.name === current,
  }));
  return (
    <View
      title={name}
      back={{ label: 'agents', href: hrefOf('agents') }}
      note={
        agent && (
          <span className={reading.isStale ? 'stale' : undefined}>
            <AgentBadge agent={agent} />
          </span>
        )
      }
      actions={agent && <AgentActions server={server} agent={agent} />}
    >
      <Live reading={reading} hidesWarning>
        {({ agent }) => <Summary agent={agent} />}
      </Live>
      {agent && (
        <div className="stack agent-parts">
          {agent.attention === 'waits for a person' && agent.status === 'idle' && (
            <Question server={server} agent={agent} />
          )}
          {can('send_agent_input') && <Composer server={server} agent={agent} />}
          <Tabs label="Parts" tabs={tabs} />
          {current === 'changes' ? (
            <AgentChanges server={server} name={name} />
          ) : (
            current && <AgentLog key={current} server={server} args={{ agent_name: name, source: current }} />
          )}
        </div>
      )}
    </View>
  );
}
