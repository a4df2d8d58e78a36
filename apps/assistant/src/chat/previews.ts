import { countOf } from '@quarterdeck/base';

type Fields = Record<string, unknown>;

interface Preview {
  /** A read-only tool of the same server. */
  tool: string;
  arguments(args: Fields): Fields;
  describe(data: Fields, args: Fields): string;
}

const listed = (label: string, names: unknown): string[] =>
  Array.isArray(names) && names.length > 0 ? [`${label}: ${names.join(', ')}.`] : [];

/** How to describe the changes that have no dry run, and whose arguments do not say what they touch. */
export const PREVIEWS: Record<string, Preview> = {
  apply_config: {
    tool: 'reload_config',
    arguments: ({ host }) => ({ host }),
    describe({ added, changed, removed }, { groups }) {
      const lines = [
        ...listed('Add', added),
        ...listed('Restart', changed),
        ...listed('Stop and remove', removed),
      ];
      if (lines.length === 0) return 'The files match what is running.';
      return [...lines, ...(groups ? ['Of these, only those named in groups.'] : [])].join('\n');
    },
  },
  delete_all_agent_sessions: {
    tool: 'list_agent_sessions',
    arguments: () => ({ limit: 1 }),
    describe: ({ total_count }) =>
      'Delete every session that has ended, whoever started it, with its results. ' +
      `This cannot be undone. The coordinator holds ${countOf(Number(total_count), 'session')} in all.`,
  },
};
