import { table, type View } from '@quarterdeck/terminal';
import type * as z from 'zod';
import { describeExit, type ProcessRow } from './schemas.js';

type Row = z.output<typeof ProcessRow>;

/** The state's own colour would be wrong for these: green for one that keeps crashing or hangs, none for one that failed. */
function alarmOf({ state, flapping, probe, detail }: Row): 'red' | undefined {
  return flapping || probe === 'failed' || (state === 'EXITED' && detail !== describeExit(0))
    ? 'red'
    : undefined;
}

/** How a terminal shows processes. */
export const processesView = ({ processes = [] }: { processes?: Row[] }): View => [
  table(processes, [
    'host',
    'name',
    { field: 'state', style: alarmOf },
    { field: 'pid', minor: true },
    'uptime_seconds',
    {
      field: 'cpu_percent',
      heading: 'cpu',
      kind: 'plain',
      value: (row) => row.cpu_percent?.toFixed(1).concat('%'),
    },
    {
      field: 'memory_mb',
      heading: 'memory',
      kind: 'plain',
      value: (row) => row.memory_mb?.toFixed(0).concat(' MB'),
    },
    {
      field: 'detail',
      value: ({ flapping, detail }) => [flapping && 'flapping', detail].filter(Boolean).join(', '),
      style: alarmOf,
      minWidth: 14,
    },
  ]),
];
