import { ok, READS, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { HostInput } from '../schemas.js';
import { defineTool } from '../services.js';

const Names = z.array(z.string());

export const reloadConfig = defineTool({
  name: 'reload_config',
  title: 'Preview configuration changes',
  description:
    'Reread the config files and report which groups were added, changed or removed. It applies nothing and stops nothing.',
  input: z.object(HostInput),
  output: z.object({ added: Names, changed: Names, removed: Names, would_stop: Names }),
  annotations: READS,
  cli: { aliases: ['reload'] },
  async handler({ host }, { services, signal }) {
    const { supervisor } = services.hosts.one(host);
    const { added, changed, removed } = await supervisor.rereadConfig(signal);
    const affected = new Set([...changed, ...removed]);
    const processes = affected.size > 0 ? await supervisor.listProcesses(signal) : [];
    const would_stop = processes
      .filter(({ group, pid }) => pid && affected.has(group))
      .map(({ name }) => name);
    const data = { added, changed, removed, would_stop };
    if (added.length + affected.size === 0)
      return ok('Configuration reloaded: the files match what is running.', data);
    return warning(
      `Configuration reloaded: ${added.length} added, ${changed.length} changed, ${removed.length} removed. ` +
        'Nothing was applied; `supervisorctl update` applies it.',
      data,
    );
  },
});
