import type { ReactNode } from 'react';
import { useRead } from '../data/reads.js';
import { DiffFiles } from '../diff/files.js';
import type { DiffPage } from '../model/diff.js';
import { Button } from '../ui/button.js';
import { Live } from '../ui/live.js';
import { Empty } from '../ui/states.js';

interface Changes extends DiffPage {
  branch: string | null;
  base_branch?: string;
}

/** Each read makes Coder scan the workspace, so it is repeated only on request. */
export function AgentChanges({ server, name }: { server: string; name: string }): ReactNode {
  const source = { server, tool: 'get_agent_changes', args: { agent_name: name } };
  const reading = useRead<Changes>(server, source.tool, source.args, { everyMs: false });
  return (
    <Live reading={reading}>
      {(changes) => (
        <>
          <div className="line">
            <code className="grow">{[changes.branch, changes.base_branch].filter(Boolean).join(' → ')}</code>
            <Button className="small" isBusy={reading.isRetrying} onClick={reading.retry}>
              Read again
            </Button>
          </div>
          {changes.files ? (
            <DiffFiles source={source} page={changes} />
          ) : (
            <Empty title="Its changes are not known" />
          )}
        </>
      )}
    </Live>
  );
}
