import { KINDS } from './src/diagnosis/schema.js';
import { GAUGES } from './src/metrics.js';
import { resources } from './src/resources.js';
import { EVENT_KINDS } from './src/timeline/entry.js';

const tableOf = (heading: string, rows: [string, string][]): { headings: string[]; rows: string[][] } => ({
  headings: [heading, 'Means'],
  rows: rows.map(([name, meaning]) => [`\`${name}\``, meaning]),
});

export default [
  {
    file: 'supervisord-findings.md',
    title: 'What supervisord-mcp reports',
    sections: [
      { heading: 'Diagnoses', table: tableOf('Kind', Object.entries(KINDS)) },
      {
        heading: 'Timeline events',
        intro:
          'An entry stands for `count` events from `time` to `last_time`, and one named `group:*` for all its `processes`.',
        table: tableOf('Kind', Object.entries(EVENT_KINDS)),
      },
      {
        heading: 'Resources',
        intro: "A tool's arguments may follow as a query, as in `?lines=20&host=web1`.",
        table: tableOf(
          'Resource',
          resources.map(({ uri, description }) => [uri, description]),
        ),
      },
      {
        heading: 'Metrics',
        intro:
          'Each scrape of `/metrics` reads every daemon, and one that is down has only `supervisord_up`. The labels are `name`, `group` and, with several hosts, `host`.',
        table: tableOf(
          'Gauge',
          GAUGES.map(({ name, help }) => [name, help]),
        ),
      },
    ],
  },
];
