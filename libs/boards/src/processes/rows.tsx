import { type ReactNode, use } from 'react';
import { CurrentAccess, useCan } from '../data/access.js';
import { type List, useList } from '../data/reads.js';
import { formatAge } from '../model/format.js';
import type { OpeningCall } from '../model/opening-call.js';
import { conditionOf, healthOf, type Process } from '../model/process.js';
import { hrefOf } from '../model/route.js';
import { Badge } from '../ui/badge.js';
import { Rows } from '../ui/rows.js';

/** The server puts the unhealthy ones first, across its hosts. */
export function useProcesses(server: string, args: object, call?: OpeningCall): List<Process> {
  const endings = useCan(server)('list_processes', 'endings') || undefined;
  return useList(
    server,
    'list_processes',
    'processes',
    { ...args, endings },
    { atFirst: 2000, pageSize: 500, call },
  );
}

export function ConditionBadge({ process }: { process: Process }): ReactNode {
  const word = conditionOf(process);
  const tone = healthOf(process) === 'unhealthy' ? 'bad' : word === 'finished' ? 'plain' : undefined;
  return <Badge word={word} tone={tone} />;
}

export const uptimeOf = ({ uptime_seconds }: Process): string | undefined =>
  uptime_seconds === undefined ? undefined : formatAge(uptime_seconds * 1000);

export const cpuOf = ({ cpu_percent }: Process): string | undefined => cpu_percent?.toFixed(1).concat('%');

export const memoryOf = ({ memory_mb }: Process): string | undefined => memory_mb?.toFixed(0).concat(' MB');

export function ProcessRows({ rows, empty }: { rows: Process[]; empty?: ReactNode }): ReactNode {
  const { isCutOff } = use(CurrentAccess);
  return (
    <Rows
      label="Processes"
      rows={rows}
      keyOf={({ host, name }) => `${host} ${name}`}
      classOf={() => 'process-row'}
      empty={empty}
    >
      {(process) => {
        const { name, host, pid, detail } = process;
        const uptime = uptimeOf(process);
        return (
          <>
            <span>
              {isCutOff ? (
                name
              ) : (
                <a className="row-link" href={hrefOf('processes', [name], { host })}>
                  {name}
                </a>
              )}{' '}
              {host && <small>on {host}</small>}
            </span>
            <small>
              {[detail, uptime && `up ${uptime}`, pid && `pid ${pid}`, cpuOf(process), memoryOf(process)]
                .filter(Boolean)
                .join(' · ')}
            </small>
            <ConditionBadge process={process} />
          </>
        );
      }}
    </Rows>
  );
}
