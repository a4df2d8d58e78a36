import { countOf, ok, pageInput, pageOf, pageOutput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { ProcessRow, toProcessRow } from '../schemas.js';
import { defineTool } from '../services.js';
import { countStates, describeCounts, unhealthyFirst } from '../services/health.js';

export const listProcesses = defineTool({
  name: 'list_processes',
  title: 'List processes',
  description: 'Every supervised process with its state, pid and uptime. Unhealthy ones come first.',
  input: z.object(pageInput()),
  output: z.object({ processes: z.array(ProcessRow), ...pageOutput }),
  annotations: READS,
  async handler(page, { services, signal }) {
    const all = await services.hosts.one().supervisor.listProcesses(signal);
    const { items, position, note } = pageOf(unhealthyFirst(all).map(toProcessRow), page);
    const found = `Found ${countOf(all.length, 'process', 'processes')}: ${describeCounts(countStates(all))}.`;
    return ok(found + note, { processes: items, ...position });
  },
});
