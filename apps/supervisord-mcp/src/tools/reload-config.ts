import { ok, READS, warning } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { reread } from '../config/read.js';
import { HostInput } from '../schemas.js';
import { defineTool } from '../services.js';

const Names = z.array(z.string());

export const reloadConfig = defineTool({
  name: 'reload_config',
  title: 'Preview configuration changes',
  description:
    'Reread the config files and report which groups were added, changed or removed, and what apply_config would stop. It applies nothing.',
  input: z.object(HostInput),
  output: z.object({
    added: Names,
    changed: Names,
    removed: Names,
    would_stop: Names,
    protected: Names.optional(),
  }),
  annotations: READS,
  cli: { aliases: ['reload', 'reread'] },
  async handler({ host }, { services, signal }) {
    const daemon = services.hosts.one(host);
    const { added, changed, removed } = await reread(daemon, signal);
    const groups = new Set([...changed, ...removed]);
    const processes = groups.size > 0 ? await daemon.supervisor.listProcesses(signal) : [];
    const affected = processes.filter(({ group }) => groups.has(group));
    const would_stop = affected.filter(({ pid }) => pid).map(({ name }) => name);
    const data = { added, changed, removed, would_stop };
    if (added.length + groups.size === 0)
      return ok('Configuration reloaded: the files match what is running. Nothing was applied.', data);
    const message =
      `Configuration reloaded: ${added.length} added, ${changed.length} changed, ${removed.length} removed. ` +
      'Nothing was applied; apply_config applies it';
    const guarded = affected.filter((process) => services.protection.isProtected(process));
    if (guarded.length === 0) return warning(`${message}.`, data);
    return warning(`${message}, but only to named groups without a protected process.`, {
      ...data,
      protected: guarded.map(({ name }) => name),
    });
  },
});
