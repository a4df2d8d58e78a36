import { countOf } from '@quarterdeck/base';
import { pageInput, pageOf, pageOutput, READS } from '@quarterdeck/mcp-core';
import * as z from 'zod';
import { defineTool } from '../define-tool.js';
import { HostInput, Target, withWarnings } from '../schemas.js';

const Config = z.looseObject({
  host: z.string().optional(),
  name: z.string(),
  group: z.string(),
  applied: z.boolean().optional(),
});

export const getProcessConfig = defineTool({
  name: 'get_process_config',
  title: 'Show the configuration of a process',
  description:
    'The command, directory, start, restart, stop and log settings, secrets masked, their file, and whether they are applied.',
  input: z.object({ name: Target, ...HostInput, ...pageInput(20) }),
  output: z.object({ configs: z.array(Config), ...pageOutput }),
  annotations: READS,
  cli: {
    aliases: ['config'],
    render: ({ configs }) =>
      configs
        .map((config) =>
          Object.entries(config)
            .flatMap(([key, value]) =>
              value === undefined || value === null || (key === 'section' && !config.file)
                ? []
                : `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
            )
            .join('\n'),
        )
        .join('\n\n'),
  },
  async handler({ name, host, ...paging }, { services, signal }) {
    const { replies, warnings } = await services.hosts.read(host, signal, (daemon, hostSignal) =>
      services.config.view(daemon, services, name, hostSignal),
    );
    const all = replies.flatMap(({ daemon, value }) =>
      value.configs.map((config) => ({ host: daemon.host, ...config })),
    );
    const { items, position, note } = pageOf(all, paging);
    const unknown = replies.some(({ value }) => value.configs.some(({ file }) => !file))
      ? ' A null is not known: only the file tells it, and that is out of reach or rejected.'
      : '';
    return withWarnings(
      `Configuration of ${countOf(all.length, 'process', 'processes')}. supervisord does not report environment.${unknown}${note}`,
      [...new Set(replies.flatMap(({ value }) => value.warnings)), ...warnings],
      { configs: items, ...position },
    );
  },
});
