// The reply of reload_config: the previews of all hosts as one.
import { AppError } from '@quarterdeck/base';
import { itemsThatFit, type Outcome, type ToolContext } from '@quarterdeck/mcp-core';
import { Fault } from '@quarterdeck/supervisord-client';
import { listNames } from '../hosts/names.js';
import { withWarnings } from '../schemas.js';
import type { Services } from '../services.js';
import type { PreviewReply, PreviewRequest } from '../tools/reload-config.js';
import { type Preview, previewChanges } from './preview.js';
import { groupsIn, isRejection } from './read.js';

type Lists = Omit<PreviewReply, 'differences' | 'hosts'>;

/** The lists of names need room too. */
const MAX_DIFFERENCE_BYTES = 16_000;

export async function previewReply(
  { host }: PreviewRequest,
  { services, signal }: ToolContext<Services>,
): Promise<Outcome<PreviewReply>> {
  const isOneHost = Boolean(host) || services.hosts.all.length === 1;
  const { replies, warnings } = await services.hosts.read(host, signal, (daemon, hostSignal) =>
    previewChanges(daemon, services, hostSignal).catch((error: unknown) => {
      if (isOneHost || !isRejection(error)) throw error;
      return error;
    }),
  );
  const sentences = replies.map(
    ({ daemon, value }) =>
      (isOneHost ? '' : `Host ${daemon.host}: `) +
      (value instanceof Fault ? value.message.replace(/\.?$/, '.') : describe(value)),
  );
  const read = replies.flatMap(({ daemon, value }) =>
    value instanceof Fault ? [] : { ...value, host: daemon.host },
  );
  if (read.length === 0) {
    const { code, hint } = replies[0]!.value as Fault;
    throw new AppError(code, [...sentences, ...warnings].join(' '), { hint });
  }

  const all = read.flatMap(({ host: name, differences }) =>
    differences.map((row) => ({ host: name, ...row })),
  );
  const differences = itemsThatFit(all, MAX_DIFFERENCE_BYTES);
  const lists = listsOf(read);
  const hasChanges = groupsIn(lists).length > 0;
  const message = [
    ...sentences,
    hasChanges ? 'Nothing was applied; apply_config applies it' : 'Nothing was applied',
  ].join(' ');
  const outcome = withWarnings(
    `${message}${lists.protected ? ', but only to named groups without a protected process' : ''}.`,
    [
      ...warnings,
      ...(differences.length < all.length
        ? [`Showing ${differences.length} of ${all.length} differences.`]
        : []),
    ],
    {
      ...lists,
      differences: all.length > 0 ? differences : undefined,
      hosts: isOneHost
        ? undefined
        : replies.map(({ daemon, value }) => ({
            host: daemon.host!,
            ...(value instanceof Fault ? { rejected: value.message } : listsOf([value])),
          })),
    },
  );
  return hasChanges || read.length < replies.length ? { ...outcome, status: 'warning' } : outcome;
}

/** A name that several hosts have is listed once. */
function listsOf(previews: Preview[]): Lists {
  const union = (field: keyof Lists): string[] => [...new Set(previews.flatMap((preview) => preview[field]))];
  const guarded = union('protected');
  return {
    added: union('added'),
    changed: union('changed'),
    removed: union('removed'),
    would_stop: union('would_stop'),
    protected: guarded.length > 0 ? guarded : undefined,
  };
}

function describe({ added, changed, removed, notes }: Preview): string {
  const parts = Object.entries({ add: added, change: changed, remove: removed })
    .filter(([, groups]) => groups.length > 0)
    .map(([verb, groups]) => `${verb} ${listNames(groups)}`);
  if (parts.length === 0) return 'The files match what is running.';
  return [`The files would ${parts.join('; ')}.`, ...notes].join(' ');
}
