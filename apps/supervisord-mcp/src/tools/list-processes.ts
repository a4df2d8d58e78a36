import { countOf } from '@quarterdeck/base';
import { pageInput, pageOf, pageOutput, READS } from '@quarterdeck/mcp-core';
import type { ProcessInfo } from '@quarterdeck/supervisord-client';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { describeRows, rowsOf, troubledFirst } from '../diagnosis/process-rows.js';
import { filterByName } from '../hosts/names.js';
import { HostInput, Name, ProcessRow, STATES, withWarnings } from '../schemas.js';
import { processesView } from '../views.js';

const Ending = z.enum(['finished', 'crashed', 'killed']);

function endingOf({ exitStatus, hasCrashed }: ProcessInfo): z.output<typeof Ending> | undefined {
  if (exitStatus === null) return undefined;
  if (!hasCrashed) return 'finished';
  return exitStatus < 0 ? 'killed' : 'crashed';
}

export const listProcesses = defineTool({
  name: 'list_processes',
  title: 'List processes',
  description: 'Supervised processes with state, pid and uptime. Unhealthy and flapping ones come first.',
  input: z.object({
    name: Name.optional().describe('A name, group or glob.'),
    state: z.enum(STATES).optional(),
    usage: z.boolean().default(false).describe('Add CPU and memory.'),
    ...HostInput,
    ...pageInput(),
    endings: z.boolean().optional().describe('Add how each EXITED one ended.'),
  }),
  output: z.object({ processes: z.array(ProcessRow.extend({ ending: Ending.optional() })), ...pageOutput }),
  annotations: READS,
  view: 'processes',
  cli: { aliases: ['list'], view: processesView },
  async handler({ name, state, usage, endings, host, ...page }, { services: { hosts }, signal }) {
    const { replies, warnings } = await hosts.read(host, signal, async (daemon, hostSignal) => {
      const listed = await daemon.supervisor.listProcesses(hostSignal);
      const named = name ? filterByName(listed, name) : listed;
      const chosen = named.filter((process) => !state || process.state === state);
      const rows = await rowsOf(daemon, chosen, { usage, listed }, hostSignal);
      return endings ? rows.map((row, index) => ({ ...row, ending: endingOf(chosen[index]!) })) : rows;
    });
    const all = troubledFirst(replies.flatMap(({ value }) => value));
    const { items, position, note } = pageOf(all, page);
    if (usage && all.some(({ pid, memory_mb }) => pid && memory_mb === undefined))
      warnings.push('CPU and memory are given only where the daemon is provably on this host.');
    const counts = all.length === 0 && (name ?? state) ? 'none match' : describeRows(all);
    const found = `Found ${countOf(all.length, 'process', 'processes')}: ${counts}.`;
    return withWarnings(found + note, warnings, { processes: items, ...position });
  },
});
