import { type ReactNode, useState } from 'react';
import { useCan } from '../data/access.js';
import { useRead } from '../data/reads.js';
import { healthOf, type Process } from '../model/process.js';
import { hrefOf, type Route } from '../model/route.js';
import { Advice } from '../ui/hint.js';
import { Live } from '../ui/live.js';
import { Empty } from '../ui/states.js';
import { Ago } from '../ui/time.js';
import { Facts, Tabs, View } from '../ui/view.js';
import { useActions } from './actions.js';
import { ProcessLog } from './log.js';
import { ConditionBadge, cpuOf, memoryOf, ProcessRows, uptimeOf, useProcesses } from './rows.js';
import { Timeline } from './timeline.js';

/** What an app adds above a process's diagnosis. */
export type ProcessExtra = (props: { server: string; name: string; host?: string }) => ReactNode;

interface Props {
  server: string;
  target: { name: string; host?: string };
  query: Route['query'];
}

interface Diagnosis {
  verdict?: string;
  evidence?: string[];
  next_step?: string;
  since?: string;
}

function Verdict({ server, process }: { server: string; process: Process }): ReactNode {
  const { name, host, state, pid } = process;
  const reading = useRead<Diagnosis>(
    server,
    'diagnose_process',
    { name, host },
    { version: [state, pid], keepsPrevious: true },
  );
  const isUnhealthy = healthOf(process) === 'unhealthy';
  return (
    <Live reading={reading} hidesWarning>
      {({ verdict, evidence = [], next_step, since }) => (
        <section className={isUnhealthy ? 'panel verdict unhealthy' : 'panel verdict'} aria-label="Diagnosis">
          <p>
            <strong>{verdict}</strong>{' '}
            {since && isUnhealthy && (
              <small>
                It began <Ago time={since} />.
              </small>
            )}
          </p>
          {isUnhealthy && evidence.length > 0 && (
            <pre aria-label="Evidence" tabIndex={0}>
              {evidence.join('\n')}
            </pre>
          )}
          {next_step && (
            <p>
              <Advice text={next_step} />
            </p>
          )}
        </section>
      )}
    </Live>
  );
}

function History({ server, target, query, process }: Props & { process: Process }): ReactNode {
  const can = useCan(server);
  // The log must not change under the reader when the process comes back.
  const [likeliest] = useState(healthOf(process) === 'unhealthy' ? 'stderr' : 'stdout');
  const offered = [
    ...(can('get_logs') ? ['stdout', 'stderr'] : []),
    ...(can('get_timeline') ? ['timeline'] : []),
  ];
  const current = [query.view, likeliest, ...offered].find((name) => name && offered.includes(name));
  const exact = { name: process.name, host: process.host };
  const tabs = offered.map((view) => ({
    label: view === 'timeline' ? 'Timeline' : view,
    href: hrefOf('processes', [target.name], { ...query, view }),
    isCurrent: view === current,
  }));
  return (
    <>
      <Tabs label="Logs and timeline" tabs={tabs} />
      {current === 'timeline' ? (
        <Timeline server={server} target={exact} since={query.since} />
      ) : (
        current && (
          <ProcessLog key={current} server={server} args={{ ...exact, stderr: current === 'stderr' }} />
        )
      )}
    </>
  );
}

/** A name that means several, as a group's does, lists them. */
export function ProcessDetails({ Extra, ...props }: Props & { Extra?: ProcessExtra }): ReactNode {
  const { server, target } = props;
  const list = useProcesses(server, { ...target, usage: true });
  const rows = list.data?.rows ?? [];
  const process = rows.length === 1 ? rows[0] : undefined;
  const { buttons, outcome } = useActions(server, process, list.readAt);
  const canDiagnose = useCan(server)('diagnose_process');
  return (
    <View
      title={target.name}
      back={{ label: 'processes', href: hrefOf('processes') }}
      note={
        process && (
          <span className={list.isStale ? 'stale' : undefined}>
            <ConditionBadge process={process} />
          </span>
        )
      }
      actions={buttons}
    >
      {outcome}
      <Live reading={list} hidesWarning={process !== undefined}>
        {() =>
          process ? (
            <Facts
              facts={{
                State: process.state,
                Host: process.host,
                PID: process.pid,
                'Up for': uptimeOf(process),
                CPU: cpuOf(process),
                Memory: memoryOf(process),
                Probe: process.probe,
              }}
            />
          ) : (
            <ProcessRows rows={rows} empty={<Empty title="No process has this name" />} />
          )
        }
      </Live>
      {process && (
        <div className="process-parts">
          {Extra && <Extra server={server} name={process.name} host={process.host} />}
          {canDiagnose && <Verdict server={server} process={process} />}
          <History {...props} process={process} />
        </div>
      )}
    </View>
  );
}
