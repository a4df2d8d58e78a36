import type { ReactNode } from 'react';
import { formatCost, formatDuration } from '../model/format.js';
import { hrefOf } from '../model/route.js';
import { titleOf, usageOf } from '../model/session.js';
import type { TreeRow } from '../model/tree.js';
import { Meta } from '../ui/meta.js';
import { Reference } from '../ui/reference.js';
import { Rows } from '../ui/rows.js';
import { Ago } from '../ui/time.js';
import { StateBadge } from './state.js';

const MAX_INDENT = 3;

interface Props {
  label: string;
  rows: TreeRow[];
  /** The session that the list belongs to, whose children need not name it. */
  parentId?: string;
  empty?: ReactNode;
}

export function SessionRows({ label, rows, parentId, empty }: Props): ReactNode {
  return (
    <Rows
      label={label}
      rows={rows}
      keyOf={({ session }) => session.session_id}
      classOf={({ depth }) => `session-row depth-${Math.min(depth, MAX_INDENT)}`}
      empty={empty}
    >
      {({ session, depth }) => {
        const { session_id, parent_session_id: parent, title, agent_name, reference, owner } = session;
        const { created_at, duration_ms, status_reason, requests, project_dir } = session;
        const cost = usageOf(session)?.cost_usd;
        const reason = requests?.[0]?.summary ?? status_reason;
        return (
          <div className="line">
            <div className="grow">
              <a className="row-link" href={hrefOf('sessions', [session_id])}>
                {titleOf(session)}
              </a>
              <Meta>
                {created_at && <Ago time={created_at} />}
                {depth === 0 && parent && parent !== parentId && (
                  <a href={hrefOf('sessions', [parent])}>started by another session</a>
                )}
                {!parent && project_dir?.split('/').at(-1)}
                {title && agent_name}
                {reference && <Reference text={reference} />}
                {owner && `belongs to ${owner}`}
                {duration_ms !== undefined && formatDuration(duration_ms)}
                {typeof cost === 'number' && formatCost(cost)}
              </Meta>
              {reason && <small className="one-line">{reason}</small>}
            </div>
            <StateBadge session={session} />
          </div>
        );
      }}
    </Rows>
  );
}
