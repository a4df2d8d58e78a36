import { clip, type Redactor } from '@quarterdeck/base';
import type { Outputs } from '@quarterdeck/coder-client';
import type { AgentRecord, LogEntry } from '../repositories/conversation.js';
import type { WorkspaceLogs } from '../repositories/workspace-logs.js';
import { isOverQuota, statusOf, workspaceVerdict } from './status.js';

export const FAILURE_CAUSES = ['build', 'quota', 'startup', 'model', 'agent'] as const;

interface Failure {
  cause: (typeof FAILURE_CAUSES)[number];
  message: string;
  log_lines: string[];
}

interface HistoryRow {
  created_at: string | null;
  state: string;
  message: string;
  uri?: string;
}

const LAST_LINES = 20;

/** Reads what a listing does not hold. The client has masked errors, logs and reports. */
export class Inspector {
  constructor(
    private readonly workspaceLogs: Pick<WorkspaceLogs, 'build' | 'startup'>,
    private readonly outputs: Pick<Outputs, 'reports'>,
    private readonly redactor: Redactor,
  ) {}

  async failure(record: AgentRecord, signal: AbortSignal): Promise<Failure | undefined> {
    const { workspace, conversation } = record;
    const { status, status_reason } = statusOf(record);
    if (status !== 'failed') return undefined;
    const { job, status: buildStatus } = workspace.latest_build;
    const message = clip(job?.error ?? status_reason ?? '', 3000);
    if (!workspaceVerdict(workspace))
      return { cause: conversation.kind === 'chat' ? 'model' : 'agent', message, log_lines: [] };
    const source = buildStatus === 'failed' ? 'build' : 'startup';
    const lines = (await this.workspaceLogs[source](workspace, signal)).filter(({ content }) =>
      content.trim(),
    );
    return {
      cause: isOverQuota(job) ? 'quota' : source,
      message,
      log_lines: lines
        .slice(0, LAST_LINES)
        .reverse()
        .map(({ content }) => clip(content, 500)),
    };
  }

  /** Newest first: a task's reports on itself, or a chat's prompts, since a chat makes no reports. */
  async history(
    { workspace, conversation }: AgentRecord,
    wanted: number,
    signal: AbortSignal,
  ): Promise<{ rows: HistoryRow[]; isComplete: boolean }> {
    if (conversation.kind === 'task') {
      const rows = (await this.outputs.reports(workspace.id, signal)).map(
        ({ created_at = null, state = 'unknown', message = '', uri }) => ({
          created_at,
          state,
          message,
          uri,
        }),
      );
      return { rows, isComplete: true };
    }
    const promptsIn = (log: LogEntry[]): LogEntry[] => log.filter(({ type }) => type === 'input');
    const { entries, isComplete } = await conversation.readLog(
      (log) => promptsIn(log).length > wanted,
      signal,
    );
    const rows = promptsIn(entries).map(({ time, content }) => ({
      created_at: time,
      state: 'prompt',
      message: this.redactor.mask(content),
    }));
    return { rows, isComplete };
  }
}
