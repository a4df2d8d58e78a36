// What the API leaves out of a process's configuration, and its file tells.
import type { ProcessConfig } from '@quarterdeck/supervisord-client';
import { type Definitions, definitionsOf, type Section } from './definitions.js';
import type { LocalFiles } from './main-file.js';

/** Null where it cannot be known. */
interface Origin {
  /** Newer daemons report it themselves, and then their value stands. */
  autorestart?: string | null;
  numprocs: number | null;
  file: string | null;
  /** Being nested, it also makes the reply's text a block for each process, and not a table 30 columns wide. */
  section: { name: string | null; line: number | null };
}

const AUTORESTART: [string, RegExp][] = [
  ['true', /^(true|yes|on|1)$/i],
  ['false', /^(false|no|off|0)$/i],
  ['unexpected', /^unexpected$/i],
];

export function originsIn(local: LocalFiles | undefined): (config: ProcessConfig) => Origin {
  const defined = definitionsOf(local ?? { files: [] });

  return (config) => {
    const section = sectionOf(config, defined);
    const unlessReported = (autorestart: string | null): Pick<Origin, 'autorestart'> =>
      'autorestart' in config.options ? {} : { autorestart };
    if (!section)
      return { ...unlessReported(null), numprocs: null, file: null, section: { name: null, line: null } };
    const { name, file, line, values } = section;
    const valueOf = (key: string): string | undefined =>
      values.get(key)?.replace(/%\(ENV_(\w+)\)s/g, (text, variable: string) => local?.env[variable] ?? text);
    const numprocs = Number(valueOf('numprocs') ?? 1);
    return {
      ...unlessReported(
        AUTORESTART.find(([, shape]) => shape.test(valueOf('autorestart') ?? 'unexpected'))?.[0] ?? null,
      ),
      numprocs: Number.isInteger(numprocs) ? numprocs : null,
      file,
      section: { name, line },
    };
  };
}

/** In a group of several programs, it is the only one whose `process_name` can give this name. */
function sectionOf({ group, shortName }: ProcessConfig, defined: Definitions): Section | undefined {
  const programs = defined.get(group)?.sections.filter(({ name }) => !name.startsWith('group:')) ?? [];
  if (programs.length === 1) return programs[0];
  const matching = programs.filter(({ name, values }) => {
    const shape = (values.get('process_name') ?? '%(program_name)s')
      .split('%(program_name)s')
      .join(name.slice(name.indexOf(':') + 1))
      .replace(/%\((\w+)\)[\d.]*[sd]|[$()*+.?[\\\]^{|}]/g, (text, variable?: string) => {
        if (!variable) return `\\${text}`;
        return variable === 'process_num' ? '\\d+' : '.+';
      });
    return new RegExp(`^${shape}$`).test(shortName);
  });
  return matching.length === 1 ? matching[0] : undefined;
}
