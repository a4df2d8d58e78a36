import type { OutputLine, Outputs, Workspace } from '@quarterdeck/coder-client';
import type { LogEntry } from './conversation.js';

function newestFirst(lines: OutputLine[]): LogEntry[] {
  return lines
    .sort((a, b) => b.id - a.id)
    .map(({ id, created_at, output = '' }) => ({
      id,
      type: 'system',
      time: created_at ?? null,
      content: output,
    }));
}

/** What the latest build and its startup scripts printed, newest first. */
export class WorkspaceLogs {
  constructor(private readonly outputs: Pick<Outputs, 'buildLog' | 'startupLog'>) {}

  async build({ latest_build: { id } }: Workspace, signal: AbortSignal): Promise<LogEntry[]> {
    return id ? newestFirst(await this.outputs.buildLog(id, signal)) : [];
  }

  async startup({ latest_build: { daemons } }: Workspace, signal: AbortSignal): Promise<LogEntry[]> {
    const logs = daemons.flatMap(({ id }) => (id ? [this.outputs.startupLog(id, signal)] : []));
    return newestFirst((await Promise.all(logs)).flat());
  }
}
